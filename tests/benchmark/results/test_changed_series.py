"""A corrected label, or another copy of a series."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

import tab_ncl
from tab_ncl.benchmark.results.merging import read_results
from tab_ncl.benchmark.suites.base import manifest
from tests.benchmark.results.test_outputs import labelled
from tests.helpers import ROOT, wave, write_long

RUN = ("--suite", "own", "--train-size", 200, "--detector", "Var-10", "Last-1")


@pytest.fixture
def corrected(tsb_run, cli):
    """A run and a board, after which one label of b.csv is corrected."""
    Path("own").mkdir()
    for seed, name in enumerate("abc"):
        labelled(seed).to_csv(f"own/{name}.csv", index=False)
    tsb_run(*RUN, "--out", "r")
    cli("leaderboard", "r", "--out", "board", "--by-detector")
    frame = labelled(1)
    frame.loc[400, "Label"] = 1
    frame.to_csv("own/b.csv", index=False)


def test_a_corrected_label_runs_no_detector(corrected, tsb_run):
    assert "0 results to compute" in tsb_run(*RUN, "--out", "r").stderr
    tsb_run(*RUN, "--out", "fresh")
    again, fresh, before = (read_results([Path(folder)])["VUS-PR"] for folder in ("r", "fresh", "board"))
    assert again.equals(fresh)
    assert (again != before).sum() == 2


def test_on_a_board_only_that_series_is_stale_and_the_printed_commands_renew_it(corrected, tsb_run, cli):
    problem, rerun, merge = cli("leaderboard", "board", "--stale", "--data", "own").stdout.splitlines()
    assert "2 row(s) of b.csv are stale" in problem
    assert "--train-size 200" in rerun
    assert "2 results to compute" in tsb_run(*shlex.split(rerun)[1:]).stderr
    assert cli(*shlex.split(merge)[1:]).returncode == 0
    assert cli("leaderboard", "board", "--stale", "--check", "--data", "own").returncode == 0


def test_with_another_copy_of_a_series_the_comparison_is_on_the_rest(real_data, tsb_run, tmp_path):
    names = manifest("tab").query("dataset == 'MSL'")["file_name"][:3].tolist()
    Path("tab/data").mkdir(parents=True)
    for name in ("DETECT_META.csv", *(f"data/{name}" for name in names[:2])):
        Path("tab", name).write_bytes((real_data / "tab" / name).read_bytes())
    write_long(Path("tab/data", names[2]), wave(20_000, 1), pd.Series(range(20_000)).to_numpy() > 19_900)
    tsb_run("--suite", "tab", "--data", "tab", "--detector", "Last-1", "--out", "r")
    with pytest.warns(UserWarning, match=f"differs .* {names[2]}"):
        table = tab_ncl.compare("r", ["Last-1", "Memory"])
    assert table["series"][0] == 2


def test_rows_of_version_0_1_open_fresh_and_pool_with_todays(cli):
    earlier = ROOT / "tests/released/rows_1"
    assert cli("leaderboard", earlier, "--stale").returncode == 0
    old = read_results([earlier]).groupby("detector")["configuration"].first()
    new = read_results([ROOT / "leaderboards/tab"]).groupby("detector")["configuration"].first()
    assert len(old) == 3
    assert old.equals(new[old.index])
