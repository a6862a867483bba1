import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from tab_ncl import create
from tab_ncl.backbones import Backbone
from tab_ncl.backbones.cache import FeatureCache
from tests.helpers import wave

ENTRY = {"features": torch.arange(1000.0)}


def scored(cache, name="Toy+NCL", length=700, **settings):
    """The scores, and how many windows the backbone saw."""
    detector, encode, seen = create(name, **settings), Backbone.encode, []
    detector.method_.encoder.cache = cache
    with patch.object(
        Backbone, "encode", lambda self, rows, *more: seen.append(len(rows)) or encode(self, rows, *more)
    ):
        return detector.fit(wave(100)).decision_function(wave(length)), sum(seen)


def size(cache):
    return sum(path.stat().st_size for path in cache.entries())


@pytest.mark.parametrize("name", ["Toy+NCL", "Toy+NCL-Memory", "Chronos+NCL"])
def test_warm_equals_cold_equals_no_cache(name, tmp_path):
    cache = FeatureCache(tmp_path)
    (cold, cold_seen), (warm, seen) = scored(cache, name), scored(cache, name)
    assert cold_seen > 0
    assert seen == 0
    np.testing.assert_array_equal(cold, warm)
    np.testing.assert_array_equal(cold, scored(None, name)[0])


def test_only_pooled_features_are_stored_where_only_those_are_used(tmp_path):
    cache = FeatureCache(tmp_path)
    scored(cache, "Toy+NCL-Memory")
    assert {load_file(path)["features"].shape[1:] for path in cache.entries()} == {(1, 24)}


def test_the_key_ignores_ncl_settings_but_not_the_windows_or_precision(tmp_path):
    cache = FeatureCache(tmp_path)
    scored(cache)
    assert scored(cache, k=3)[1] == 0
    assert scored(cache, context=16)[1] > 0
    assert (
        len({create("Chronos", precision=precision).method_.encoder.identity for precision in ("float32", "bfloat16")})
        == 2
    )


@pytest.mark.parametrize(
    "damage", [lambda data: data[:100], lambda data: b"", lambda data: data[:-999] + b"\1" + data[-998:]]
)
def test_a_damaged_entry_is_a_miss(damage, tmp_path):
    cache = FeatureCache(tmp_path)
    cold, cold_seen = scored(cache)
    for path in cache.entries():
        path.write_bytes(damage(path.read_bytes()))
    again, seen = scored(cache)
    assert seen == cold_seen
    assert scored(cache)[1] == 0
    np.testing.assert_array_equal(again, cold)


def test_a_folder_that_cannot_be_written_is_a_warning(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="cannot be written"):
        np.testing.assert_array_equal(scored(FeatureCache(tmp_path / "file" / "cache"))[0], scored(None)[0])


def test_a_series_that_cannot_fit_is_not_stored(tmp_path):
    cache = FeatureCache(tmp_path, budget=500_000)
    scored(cache, "Toy", length=5000)
    assert not cache.entries()


def test_earlier_runs_make_room_but_this_run_does_not_evict_itself(tmp_path):
    earlier = FeatureCache(tmp_path, budget=10_000)
    for key in "abc":
        earlier.put(key, ENTRY, 0)
    assert [key for key in "abc" if earlier.get(key)] == ["a", "b"]
    for path in earlier.entries():
        os.utime(path, (1, 1))
    later = FeatureCache(tmp_path, budget=10_000, started=2)
    later.get("a")
    later.put("c", ENTRY, 0)
    assert [key for key in "abc" if later.get(key)] == ["a", "c"]


def test_several_processes_keep_to_the_budget(tmp_path, cli):
    cache = FeatureCache(tmp_path, budget=100_000)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(cache.put, [str(key % 40) for key in range(80)], [ENTRY] * 80, [0] * 80))
    assert 80_000 < size(cache) <= 100_000
    assert sum(cache.get(str(key)) is not None for key in range(40)) == len(cache.entries())
    (tmp_path / "unrelated.safetensors").touch()
    assert f"{size(cache):,} bytes" in cli("cache", "--cache-dir", tmp_path).stdout
    assert " 0 entries" in cli("cache", "clear", "--cache-dir", tmp_path).stdout
    assert (tmp_path / "unrelated.safetensors").exists()
