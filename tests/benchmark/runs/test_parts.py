"""A long multichannel series, split across workers and shards."""

import numpy as np
import pandas as pd
import pytest

from tab_ncl.benchmark.runs.sharding import balanced, parts_of
from tab_ncl.benchmark.suites.base import Extent
from tests.helpers import untimed, wave

NAME = "900_Own_id_1_Sensor_tr_150_1st_300.csv"
RUN = (
    "--suite",
    "tsb-ad-m",
    "--data",
    ".",
    "--file-list",
    "list.csv",
    "--seeds",
    1,
    "--detector",
    "Toy+NCL",
    "Toy+CoRA",
)


def test_parts_give_the_scores_of_the_whole_in_one_folder_or_merged_from_shards(tsb_run, cli, tmp_path, monkeypatch):
    (tmp_path / "TSB-AD-M").mkdir()
    table = pd.DataFrame(wave(400, 5)).assign(Label=(np.arange(400) // 10 == 30).astype(int))
    table.to_csv(tmp_path / "TSB-AD-M" / NAME, index=False)
    (tmp_path / "list.csv").write_text(f"file_name\n{NAME}\n")
    tsb_run(*RUN, "--out", "whole")
    assert pd.read_csv("whole/leaderboard.csv")["coverage"].tolist() == ["1 of 1"] * 2
    monkeypatch.setattr("tab_ncl.benchmark.runs.sharding.VALUES_IN_A_PART", 700)
    tsb_run(*RUN, "--out", "split")
    whole, split = (np.load(f"{out}/scores/Toy+NCL/seed0/{NAME[:-4]}.npy") for out in ("whole", "split"))
    np.testing.assert_allclose(split, whole, rtol=1e-12)
    assert not list(tmp_path.glob("split/parts/*"))
    for shard in "123":
        assert tsb_run(*RUN, "--out", shard, "--shard", f"{shard}/3").returncode == 0
    assert "0 results to compute" in tsb_run(*RUN, "--out", "1", "--shard", "1/3").stderr
    cli("leaderboard", "1", "3", "--out", "some")
    assert "parts are here" in "".join(untimed(tmp_path / "some")["error"])
    cli("leaderboard", "1", "2", "3", "--out", "merged")
    pd.testing.assert_frame_equal(untimed(tmp_path / "merged"), untimed(tmp_path / "whole"))


def test_smd_is_cut_into_parts_that_cover_each_channel_once():
    parts = parts_of(Extent(708_420, 38))
    assert len(parts) > 20
    assert [channel for part in parts for channel in part.channels(38)] == list(range(38))


def test_shards_are_balanced_by_cost():
    costs = dict(enumerate(np.random.default_rng(0).lognormal(0, 1, 300)))
    loads = [sum(costs[unit] for unit in share) for share in balanced(costs, 8)]
    assert sum(loads) == pytest.approx(sum(costs.values()))
    assert max(loads) < 1.02 * min(loads)
