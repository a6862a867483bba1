"""A private suite is whatever its folder now holds."""

import errno
from unittest.mock import patch

import pandas as pd
import pytest

from tests.benchmark.results.test_outputs import labelled
from tests.helpers import untimed


@pytest.fixture
def run(tsb_run, tmp_path):
    for seed, name in enumerate(["site1/raw/1.csv", "site2/raw/1.csv", "site2/raw/2.csv", ".ipynb_checkpoints/3.csv"]):
        (tmp_path / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        labelled(seed).to_csv(tmp_path / "own" / name, index=False)
    return lambda *more: tsb_run("--suite", "own", "--detector", "Last-1", "--out", "own/out", *more)


def coverage():
    return pd.read_csv("own/out/leaderboard.csv")["coverage"].item()


def test_files_of_one_name_stay_apart_and_our_own_output_is_no_series(run, cli, tmp_path):
    assert "Channels: Data" in run().stderr
    cli("leaderboard", "own/out")
    assert "0 results to compute, 3 already stored" in run().stderr
    rows = untimed(tmp_path / "own/out")[["dataset", "series"]].to_numpy().tolist()
    assert rows == [["site1/raw", "site1/raw/1.csv"], ["site2/raw", "2.csv"], ["site2/raw", "site2/raw/1.csv"]]


def test_renamed_and_deleted_files_leave_the_tables_but_not_the_disk(run, tmp_path):
    run()
    renamed = (tmp_path / "own/site2/raw/2.csv").rename(tmp_path / "own/site2/raw/two.csv")
    run()
    assert coverage() == "3 of 3"
    renamed.unlink()
    run()
    assert coverage() == "2 of 2"
    assert len(list(tmp_path.glob("own/out/records/**/*.json"))) == 4


def test_two_training_sizes_never_share_a_row_and_neither_is_lost(run):
    run("--train-size", 100)
    run("--train-size", 200, "--series", "2.csv")
    assert coverage() == "1 of 3"
    assert "0 results to compute" in run("--train-size", 100).stderr
    assert coverage() == "3 of 3"


def test_it_takes_the_column_options_of_detect(tsb_run, tmp_path):
    (tmp_path / "own").mkdir()
    labelled(0).rename(columns={"Label": "bad"}).assign(other=1.5).to_csv(tmp_path / "own/a.csv")
    result = tsb_run("--suite", "own", "--detector", "Last-1", "--label-column", "bad", "--channels", "Data")
    assert result.returncode == 0
    assert "Channels: Data." in result.stderr


def test_a_full_disk_is_named(run):
    with patch("pathlib.Path.write_bytes", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        result = run()
    assert result.returncode == 2
    assert "disk is full" in result.stderr
