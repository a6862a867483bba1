"""What earlier releases promised. They wrote every stored file in this folder, so none may be regenerated."""

import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from TSB_AD.model_wrapper import run_LOF

import tab_ncl
from tab_ncl.catalog.loading import load_all
from tests.helpers import command, wave
from tests.released.series import FAULT, TRAIN, plant, shops, timed_plant

HERE = Path(__file__).parent
FLAGS = {
    "": "--detector --suite --data --dataset --series --file-list --train-size --out --seeds --config --set --device "
    "--precision --jobs --cache-dir --no-cache --cache-gb --shard --ray --ray-gpus --reference-metrics --dry-run",
    "list": "DETECTOR",
    "fetch": "--url --data",
    "detect": "--train-size --train --detector --seed --out --plot --top --threshold --save --load --delimiter "
    "--decimal --header --no-header --time-column --label-column --channels --set --device --precision",
    "leaderboard": "--out --by-detector --check",
    "report": "--data --out",
    "export": "--detector --seed --out",
    "cache": "--cache-dir",
    "check-backbone": "--set --device",
}


@pytest.mark.parametrize("file", sorted(HERE.glob("saved_1/*.safetensors")), ids=lambda file: file.stem)
def test_saved_detectors_of_format_1_score_as_they_did_and_can_be_saved_again(file, tmp_path):
    *expected, threshold = pd.read_csv(HERE / "saved_1/expected.csv")[file.stem]
    detector = tab_ncl.load(file)
    values = wave(100, len(detector.fit_.training.standardiser.mean), seed=5)
    if file.stem == "LOF":
        # TSB-AD standardises each row, so two channels leave only rounding noise, which differs between CPUs.
        expected = run_LOF(values, n_neighbors=50, metric="euclidean")
    detector.save(tmp_path / "again")
    for each in (detector, tab_ncl.load(tmp_path / "again")):
        np.testing.assert_allclose(each.decision_function(values), expected, rtol=2e-2, atol=2e-2)
        assert each.threshold_ == pytest.approx(threshold)


def load_counting_refits(file):
    with warnings.catch_warnings(record=True, action="always") as said:
        return tab_ncl.load(file), sum("fitted and calibrated anew" in str(each.message) for each in said)


@pytest.mark.parametrize(
    "file", sorted(HERE.glob("saved_[2-5]/*-[14].safetensors")), ids=lambda file: f"{file.parent.name} {file.stem}"
)
def test_saved_detectors_of_later_formats_score_as_they_did_or_as_if_fitted_today(file, tmp_path):
    *expected, threshold = pd.read_csv(file.with_name("expected.csv"))[file.stem]
    frame, (loaded, refits) = plant(int(file.stem[-1])), load_counting_refits(file)
    assert refits == (file.stem.startswith("Ensemble") and file.parent.name != "saved_5")
    if refits:
        today = tab_ncl.create(loaded.spec.name, **loaded.settings).fit(frame[:TRAIN])
        expected, threshold = today.decision_function(frame)[TRAIN:], today.threshold_
    assert loaded.settings.get("live", False) == ("live" in file.stem)
    assert "without" not in file.stem or loaded.settings["reference"] == 256
    loaded.save(tmp_path / "again")
    again, refits = load_counting_refits(tmp_path / "again")
    assert not refits
    for detector in (loaded, again):
        np.testing.assert_allclose(detector.decision_function(frame.to_numpy())[TRAIN:], expected, rtol=2e-3, atol=2e-3)
        assert detector.threshold_ == pytest.approx(threshold, rel=1e-4)
    if "live" in file.stem or "Alarms" in file.stem:
        stream = again.stream()
        scores = np.append(stream.update(frame.to_numpy()[TRAIN:]), stream.flush())
        np.testing.assert_allclose(scores, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("folder", ["saved_2", "saved_3", "saved_4"])
def test_a_file_that_detect_saved_goes_on(folder, tmp_path):
    with pytest.warns(UserWarning, match="fitted and calibrated anew"):
        rows = tab_ncl.detect(timed_plant()[TRAIN:], load=HERE / folder / "detect.safetensors", save=tmp_path / "again")
    assert rows.index[rows["flag"] == 1].tolist() == [FAULT]


def test_a_file_that_detect_saved_in_format_5_goes_on_with_its_own_fit():
    with warnings.catch_warnings(action="error"):
        rows = tab_ncl.detect(timed_plant()[TRAIN:], load=HERE / "saved_5/detect.safetensors")
    assert rows.index[rows["flag"] == 1].tolist() == [FAULT]


def test_every_series_setting_and_way_of_reading_of_format_3_survives(tmp_path):
    shops()[5000:].to_csv(new := tmp_path / "new.csv", sep=";", decimal=",", index=False)
    with pytest.warns(UserWarning, match="anew") as said:
        rows = tab_ncl.detect(new, load=HERE / "saved_3/shops.safetensors", save=tmp_path / "again")
    assert len(said) == 1
    assert rows.index[rows["flag"] == 1].tolist() == [101]
    assert rows.attrs["thresholds"].keys() == {"007", "Nord"}
    for detector, saved in load_all(tmp_path / "again", "cpu", None, {}):
        assert "2025-10-03" in detector.settings["holidays"]
        assert saved["monitor"]["false_alarms"] == "1/5000"


def test_a_stream_of_format_3_goes_on_with_its_waiting_rows():
    values = plant(1).to_numpy()
    stream = tab_ncl.load(HERE / "saved_3/stream.safetensors").stream()
    expected = tab_ncl.create("Centered-5").fit(values[:TRAIN]).decision_function(values)[TRAIN + 48 :]
    np.testing.assert_allclose(np.append(stream.update(values[TRAIN + 50 :]), stream.flush()), expected)


def test_a_run_folder_of_format_1_is_reused_whole(tsb_run, cli, tmp_path):
    shutil.copytree(HERE / "run_1", tmp_path / "out")
    before = pd.read_csv(tmp_path / "out/results.csv")
    assert cli("leaderboard", "out").returncode == cli("report", "out").returncode == 0
    detectors = ("Last-1", "Memory", "Chronos", "Chronos+NCL", "Chronos+NCL-Memory")
    flags = ("--set", "horizon=64", "--series", "*spikes*", "--seeds", 1, "--precision", "float32", "--out", "out")
    assert "0 results to compute, 5 already stored" in tsb_run("--detector", *detectors, *flags).stderr
    kept = before.columns.drop(["revision", "configuration"])  # weights are now named by their digest
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/results.csv")[kept], before[kept])
    cli("leaderboard", "out")
    assert len(pd.read_csv(tmp_path / "out/gains.csv")) == 2


def test_a_run_folder_of_format_2_is_reused_whole(tsb_run, tmp_path):
    shutil.copytree(HERE / "run_2", tmp_path / "out")
    before = pd.read_csv(tmp_path / "out/results.csv")
    said = tsb_run("--detector", "Last-1", "Memory", "--series", "*spikes*", "--out", "out").stderr
    assert "0 results to compute, 2 already stored" in said
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/results.csv")[before.columns], before)


def test_a_program_written_against_the_first_release_runs(tmp_path):
    (tmp_path / "theirs-0.dist-info").mkdir()
    (tmp_path / "theirs-0.dist-info/METADATA").write_text("Name: theirs\nVersion: 0\n")
    (tmp_path / "theirs-0.dist-info/entry_points.txt").write_text(
        "[tab_ncl.backbones]\nPersistence = program:PERSISTENCE\n[tab_ncl.detectors]\nDistance = program:DISTANCE\n"
    )
    shutil.copy(HERE / "program.py", tmp_path)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    result = subprocess.run([sys.executable, "program.py"], capture_output=True, text=True, **options)
    assert "all promises kept" in result.stdout, result.stderr
    assert command("tsb-run", "--detector", "Distance", "Persistence+NCL", "--jobs", 1, **options).returncode == 0


@pytest.mark.parametrize("name", FLAGS)
def test_every_flag_is_still_there(name, cli, tsb_run, capsys):
    with pytest.raises(SystemExit):
        cli(name, "--help") if name else tsb_run("--help")
    assert set(FLAGS[name].split()) <= set(capsys.readouterr().out.replace(",", " ").split())
