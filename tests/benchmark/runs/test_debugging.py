"""A researcher's file runs as it is, and a failure says where it happened."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tab_ncl
from tab_ncl.benchmark.results.merging import read_results
from tests.helpers import wave

CRASHES = "def helper(values):\n    return values[10**9]\n\ndef Mine(values):\n    return helper(values)\n"
FOR_TSB_ADS_TREE = """
import numpy as np
from .base import BaseDetector

class Theirs(BaseDetector):
    def __init__(self, power=1):
        super().__init__()
        self.power = power

    def fit(self, X, y=None):
        self.centre = X.mean(0)

    def decision_function(self, X):
        return np.abs(X - self.centre).sum(1) ** self.power
"""
SPIKES = ("--series", "*spikes*", "--seeds", 1, "--out", "out")


def test_a_crash_names_the_users_lines_and_is_stored_with_the_record(tsb_run):
    Path("mine.py").write_text(CRASHES)
    result = tsb_run("--detector", "mine.py:Mine", *SPIKES)
    assert result.returncode == 1
    assert "line 2" in result.stderr
    assert "line 5" in result.stderr
    assert "return values[10**9]" in json.dumps(json.loads(next(Path("out/records").rglob("*.json")).read_text()))


def test_debug_stops_at_a_breakpoint_in_this_process(tsb_run, monkeypatch):
    Path("mine.py").write_text("def Mine(values):\n    breakpoint()\n    return values[:, 0]\n")
    stops = []
    monkeypatch.setattr("sys.breakpointhook", lambda: stops.append(True))
    monkeypatch.setattr("tab_ncl.benchmark.runs.execution.run_locally", None)
    assert tsb_run("--detector", "mine.py:Mine", "--debug", *SPIKES).returncode == 0
    assert stops


def test_a_model_written_for_tsb_ads_tree_runs(tsb_run):
    Path("Theirs.py").write_text(FOR_TSB_ADS_TREE)
    assert tsb_run("--detector", "Theirs.py:Theirs", "--set", "power=2", *SPIKES).returncode == 0
    assert pd.read_csv("out/results.csv")["AUC-ROC"].item() > 0.8


def test_a_base_name_finds_its_only_settings(tsb_run, cli):
    tsb_run("--detector", "Memory", "--set", "neighbours=3", *SPIKES)
    tsb_run("--detector", "Last-1", *SPIKES)
    Path("mine.py").write_text("def Mine(values, power=1):\n    return values[:, 0] ** power\n")
    tsb_run("--detector", "mine.py:Mine", "--set", "power=2", *SPIKES)
    assert tab_ncl.compare("out", ["Mine", "Last-1"])["detector"][0] == "Mine[power=2]"
    tsb_run("--detector", "mine.py:Mine", "--set", "power=4", *SPIKES)
    assert "several settings" in cli("compare", "out", "--detector", "Mine", "Last-1").stderr


@pytest.mark.parametrize("name", ["sklearn.ensemble:IsolationForest", "sklearn.neighbors:LocalOutlierFactor"])
@pytest.mark.parametrize("window", [1, 8])
def test_scikit_learns_detectors_score_an_outlier_highest(name, window):
    values = wave(600, 2)
    values[500:508] += 9
    scores = tab_ncl.create(name, window=window).fit(values[:400]).decision_function(values)
    assert scores[500:508].mean() > np.quantile(scores, 0.95)


def test_a_column_of_labels_is_not_scored_in_silence():
    with pytest.warns(UserWarning, match="'Label' is scored as a channel"):
        tab_ncl.create("Memory").fit(pd.DataFrame({"Data": wave(300), "Label": 0}))


@pytest.mark.parametrize(("column", "damage"), [("VUS-PR", "7.5"), ("status", "oj"), ("seed", "x"), ("series", "")])
def test_damaged_results_name_their_file(column, damage, tsb_run, cli):
    tsb_run("--detector", "Last-1", *SPIKES)
    pd.read_csv("out/results.csv").assign(**{column: damage}).to_csv("rows.csv", index=False)
    assert f"rows.csv is damaged: in its row 1, {column} is" in cli("report", "rows.csv").stderr


def test_results_read_the_same_after_a_spreadsheet_has_saved_them(tmp_path):
    rows = tab_ncl.run("Last-1", out=tmp_path, debug=True)
    rows.rename(columns=str.upper).to_csv(saved := tmp_path / "saved.csv", sep=";", decimal=",", index=False)
    pd.testing.assert_frame_equal(read_results([saved]), read_results([tmp_path]))
