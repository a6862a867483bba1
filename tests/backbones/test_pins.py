"""With an empty cache, the defaults give the same scores from any Hub that has the pinned files."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from safetensors.torch import load_file, save_file

import tab_ncl
from tab_ncl.backbones.spec import backbone_specs
from tab_ncl_plugins.pins import BOLT_TINY
from tests.backbones.stand_in_hub import hub_with
from tests.helpers import ROOT, command, serving, wave

MIRRORS_ID, NEWER_ID = "1" * 40, "2" * 40
RUN = ["--detector", "Chronos[horizon=64]", "--precision", "float32", "--jobs", 1, "--no-cache"]
SCORES = "scores/Chronos[horizon=64]/seed0/synthetic_spikes.npy"


@pytest.fixture(scope="module")
def pinned():
    return tab_ncl.create("Chronos").method_.encoder.source.path


@pytest.fixture(scope="module")
def retrained(pinned, tmp_path_factory):
    folder = shutil.copytree(pinned, tmp_path_factory.mktemp("hub") / "retrained")
    tensors = load_file(folder / "model.safetensors")
    tensors["output_patch_embedding.output_layer.bias"] += 0.5
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def with_empty_cache(address, folder):
    return os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(folder), "HF_HUB_CACHE": str(folder / "hub")}


@pytest.mark.parametrize("kind", ["the publisher's", "a mirror", "a mirror that forbids commits", "with a new main"])
def test_the_pinned_weights_load_from_any_hub_that_has_them(kind, pinned, retrained, tmp_path):
    hub = {
        "the publisher's": hub_with({BOLT_TINY.commit: pinned}, BOLT_TINY.commit),
        "a mirror": hub_with({MIRRORS_ID: pinned}, MIRRORS_ID, serves_commits=False),
        "a mirror that forbids commits": hub_with({MIRRORS_ID: pinned}, MIRRORS_ID, serves_commits=False, refusal=403),
        "with a new main": hub_with({BOLT_TINY.commit: pinned, NEWER_ID: retrained}, NEWER_ID),
    }[kind]
    with serving(hub) as address:
        environment = with_empty_cache(address, tmp_path / "cache")
        done = command("tsb-run", *RUN, "--series", "*spikes*", "--out", tmp_path / "run", env=environment)
    assert done.returncode == 0, done.stderr
    released = np.load(ROOT / "tests/released/run_1" / SCORES)
    np.testing.assert_allclose(np.load(tmp_path / "run" / SCORES), released, rtol=1e-2, atol=1e-3)
    assert BOLT_TINY.digest in (tmp_path / "run/results.csv").read_text()


def test_other_weights_are_refused_until_asked_for_and_their_rows_stay_apart(retrained, tmp_path):
    assert command("tsb-run", *RUN, "--series", "*spikes*", "--out", tmp_path / "run").returncode == 0
    more = [*RUN, "--series", "*flat*", "--out", tmp_path / "run"]
    with serving(hub_with({NEWER_ID: retrained}, NEWER_ID)) as address:
        environment = with_empty_cache(address, tmp_path / "cache")
        refused = command("tsb-run", *more, env=environment)
        accepted = command("tsb-run", *more, "--set", "revision=main", env=environment)
    assert refused.returncode == 2
    assert "revision=main" in refused.stderr
    assert accepted.returncode == 0, accepted.stderr
    assert len(pd.read_csv(tmp_path / "run/leaderboard.csv")) == 2


def test_what_version_0_1_stored_opens_on_a_hub_that_lacks_its_commit_ids(pinned, tmp_path):
    run = shutil.copytree(ROOT / "tests/released/run_1", tmp_path / "run")
    assert BOLT_TINY.aliases[0] in (run / "results.csv").read_text()
    saved = ROOT / "tests/released/saved_3/Chronos+NCL-1.safetensors"
    program = f"import tab_ncl; tab_ncl.load({str(saved)!r}).decision_function(range(20))"
    with serving(hub_with({BOLT_TINY.commit: pinned}, BOLT_TINY.commit)) as address:
        environment = with_empty_cache(address, tmp_path / "cache")
        subprocess.run([sys.executable, "-c", program], check=True, env=environment)
        resumed = command("tsb-run", *RUN, "--series", "*spikes*", "--out", run, env=environment)
    assert "0 results to compute, 1 already stored" in resumed.stderr
    assert command("tab-ncl", "leaderboard", run, "--stale").returncode == 0


def test_a_saved_detector_refuses_weights_that_have_changed(pinned, retrained, tmp_path):
    folder = shutil.copytree(pinned, tmp_path / "weights")
    tab_ncl.create("Chronos", checkpoint=folder, horizon=64).fit(wave(50)).save(tmp_path / "saved")
    tab_ncl.load(tmp_path / "saved")
    shutil.copyfile(retrained / "model.safetensors", folder / "model.safetensors")
    with pytest.raises(tab_ncl.TabNclError, match="have changed"):
        tab_ncl.load(tmp_path / "saved")


def test_every_verified_backbone_is_pinned():
    for spec in backbone_specs().values():
        if spec.verified == "real weights":
            assert spec.pin_of(spec.checkpoint), spec.name
