"""The example package adds a suite and a metric, and every command works on them."""

import io

import numpy as np
import pandas as pd
import pytest

from tab_ncl.benchmark.suites.base import manifest
from tests.helpers import command, installed_example, wave, write_long

DETECTORS = ("--detector", "Memory", "Random")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    (folder / "tab/data").mkdir(parents=True)
    names = manifest("tab").query("dataset == 'UCR'")["file_name"][:8]
    for seed, name in enumerate(names):
        labels = np.isin(np.arange(2000), np.arange(20) + 700 + 100 * seed)
        write_long(folder / "tab/data" / name, wave(2000, 1, seed) + 2 * labels[:, None], labels)
    meta = pd.DataFrame({"file_name": names, "dataset_name": "KDD21", "train_lens": 500})
    meta.to_csv(folder / "tab/DETECT_META.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def run(folder):
    environment = installed_example("ucr-archive", folder)

    def run(*words):
        done = command(*words, cwd=folder, env=environment)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_a_suite_with_its_own_protocol(run, folder):
    run("tsb-run", "--suite", "ucr-archive", "--data", "tab", *DETECTORS, "--seeds", 1, "--jobs", 1, "--out", "ucr")
    shown = run("tab-ncl", "leaderboard", "ucr").stdout
    assert pd.read_csv(folder / "ucr/leaderboard.csv").loc[0, ["detector", "Accuracy"]].tolist() == ["Memory", 1]
    shown += run("tab-ncl", "compare", "ucr", "--wide").stdout
    shown += run("tab-ncl", "audit", "ucr", "--detector", "Memory", "--base", "Random", "--jobs", 1).stdout
    assert "Memory beats Random" in shown.replace("series, ", "series\n")
    run("tab-ncl", "plot", "scatter", "ucr", "--out", "a.svg")
    run("tab-ncl", "report", "ucr")
    for text in (shown, (folder / "a.svg").read_text(), (folder / "report.html").read_text()):
        assert "Accuracy" in text
        assert "VUS-PR" not in text


def test_a_metric_where_lower_is_better_is_added_to_a_finished_run(run, folder):
    run("tsb-run", "--suite", "tab", "--data", "tab", *DETECTORS, "--seeds", 1, "--jobs", 1, "--out", "old")
    scores = {path: path.stat().st_mtime_ns for path in folder.glob("old/scores/*/*/*")}
    assert "0 results to compute" in run("tsb-run", "--suite", "tab", "--metric", "Delay", "--out", "old").stderr
    assert scores == {path: path.stat().st_mtime_ns for path in folder.glob("old/scores/*/*/*")}
    run("tab-ncl", "leaderboard", "old", "--rank-by", "Delay")
    board = pd.read_csv(folder / "old/leaderboard.csv")
    assert board["detector"].tolist() == ["Memory", "Random"]
    assert board["Delay"][1] > 10
    table = pd.read_csv(io.StringIO(run("tab-ncl", "compare", "old", "--metric", "Delay", "--format", "csv").stdout))
    assert table["lead_of_first"][1] == pytest.approx(board["Delay"][1] - board["Delay"][0])
    run("tab-ncl", "plot", "critical-difference", "old", "--metric", "Delay", "--out", "b.svg")
    run("tab-ncl", "report", "old", "--rank-by", "Delay", "--out", "delay.html")
    assert "Ranked by Delay, lowest first" in (folder / "delay.html").read_text()
    # Without the plugin, its column is kept and nothing is stale.
    assert command("tab-ncl", "leaderboard", "old", "--stale", cwd=folder).returncode == 0
