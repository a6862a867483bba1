import numpy as np
import pandas as pd
import pytest

from tab_ncl import create
from tests.helpers import wave


@pytest.fixture
def plant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(wave(1200, 2), columns=["flow", "$level$"])
    table.loc[900:930, "$level$"] = 4
    table["label"] = (table["$level$"] == 4).astype(int)
    table.insert(0, "time", pd.date_range("2025-01-01", periods=1200, freq="h").astype(str))
    table.to_csv("plant.csv", index=False)
    return table


def test_the_defaults_are_printed_and_find_the_fault(plant, cli, tmp_path):
    result = cli("detect", "plant.csv", "--out", "scores.csv", "--plot", "plot.png", "--events", "events.csv")
    assert result.returncode == 0
    assert "Ensemble" in result.stderr
    assert "its own reference" in result.stderr
    top = result.stdout.splitlines()[2]
    assert "2025-02-0" in top
    assert top.rstrip().endswith("$level$")
    assert "VUS-PR" in result.stdout
    scores = pd.read_csv("scores.csv")
    assert scores["timestamp"].tolist() == plant["time"].tolist()
    assert scores["flag"][900:931].all()
    assert scores["flag"][:600].mean() < 0.05
    assert "precision" in result.stdout
    assert scores["flag"].sum() < 60
    event = pd.read_csv("events.csv").nlargest(1, "score").iloc[0]
    assert event["start"] in set(plant["time"][898:901])
    assert event["end"] in set(plant["time"][930:935])
    assert event["channels"] == "$level$"
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_saved_detector_scores_a_new_file_with_its_columns_in_another_order(plant, cli):
    plant[:400].to_csv("normal.csv", index=False)
    plant[["$level$", "flow"]].to_parquet("new.parquet")
    cli("detect", "plant.csv", "--train", "normal.csv", "--detector", "Memory", "--save", "model", "--out", "a.csv")
    assert cli("detect", "new.parquet", "--load", "model", "--out", "b.csv").returncode == 0
    channels = plant[["flow", "$level$"]]
    for name in ("a.csv", "b.csv"):
        scores = pd.read_csv(name, float_precision="round_trip")["score"]
        np.testing.assert_array_equal(scores, create("Memory").fit(channels[:400]).decision_function(channels))


def test_gaps_are_counted_once_and_keep_their_rows(plant, cli):
    plant.assign(flow=plant["flow"].mask(plant.index % 100 == 0)).to_csv("plant.csv", index=False)
    assert cli("detect", "plant.csv", "--detector", "Last-1", "--out", "s.csv").stderr.count("12 missing") == 1
    assert pd.read_csv("s.csv")["score"].notna().sum() == 1200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out ./plant.csv", "would overwrite"),
        ("--save scores.csv", "would overwrite"),
        ("--train-size 5000", "more than the 1200 rows"),
        ("--train-size 1.5", "whole number"),
        ("--train-size 0.001", "4 are needed"),
        ("--train absent.csv", "not a file"),
        ("--load plant.csv", "not a saved detector"),
        ("--load model --train-size 9", "cannot be given together"),
        ("--threshold nan", "finite"),
        ("--false-alarms 7", "takes a rate"),
        ("--false-alarms 0.01 --threshold 3", "cannot be given together"),
        ("--resample soon", "takes a step"),
        ("--events scores.csv", "would overwrite"),
        ("--plot plot.doc", "must end in"),
        ("--channels flo", "Did you mean flow"),
        ("--set seed=1", "has no setting"),
        ("--detector NotANumber", "NotANumber returned NaN"),
        ("--detector Sub_PCA", "Sub_PCA failed on this series"),
    ],
)
def test_a_mistake_is_one_sentence_and_loses_nothing(arguments, message, plant, cli, tmp_path):
    (tmp_path / "scores.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli("detect", "plant.csv", "--out", "scores.csv", *arguments.split())
    assert result.returncode == 2
    assert message in result.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(("rows", "channels"), [(20, 1), (120, 250)])
def test_extreme_shapes(rows, channels, cli, tmp_path):
    pd.DataFrame(wave(rows, channels)).to_csv(tmp_path / "file.csv")
    assert cli("detect", tmp_path / "file.csv", "--detector", "Memory", "--out", tmp_path / "s.csv").returncode == 0
    assert np.isfinite(pd.read_csv(tmp_path / "s.csv")["score"]).sum() == rows
