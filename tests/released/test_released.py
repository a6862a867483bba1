"""What earlier releases promised. They wrote every stored file in this folder, so none may be regenerated."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from TSB_AD.model_wrapper import run_LOF

import tab_ncl
from tests.helpers import command, wave
from tests.released.series import FAULT, TRAIN, plant, timed_plant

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


@pytest.mark.parametrize("file", sorted(HERE.glob("saved_2/*-[14].safetensors")), ids=lambda file: file.stem)
def test_saved_detectors_of_format_2_score_as_they_did_and_can_be_saved_again(file, tmp_path):
    *expected, threshold = pd.read_csv(HERE / "saved_2/expected.csv")[file.stem]
    values = plant(int(file.stem[-1])).to_numpy()
    tab_ncl.load(file).save(tmp_path / "again")
    for detector in map(tab_ncl.load, (file, tmp_path / "again")):
        np.testing.assert_allclose(detector.decision_function(values)[TRAIN:], expected, rtol=2e-3, atol=2e-3)
        assert detector.threshold_ == pytest.approx(threshold, rel=1e-5)
    if "live" in file.stem or "Alarms" in file.stem:
        stream = detector.stream()
        scores = np.append(stream.update(values[TRAIN:]), stream.flush())
        np.testing.assert_allclose(scores, expected, rtol=2e-3, atol=2e-3)


def test_a_file_that_detect_saved_in_format_2_goes_on(tmp_path):
    *expected, threshold = pd.read_csv(HERE / "saved_2/expected.csv")["detect"]
    rows = tab_ncl.detect(timed_plant()[TRAIN:], load=HERE / "saved_2/detect.safetensors", save=tmp_path / "again")
    np.testing.assert_allclose(rows["score"], expected, rtol=2e-3, atol=2e-3)
    assert np.flatnonzero(rows["flag"]).tolist() == [FAULT - TRAIN]
    assert rows.attrs["thresholds"][""] == pytest.approx(threshold, rel=1e-5)


def test_a_run_folder_of_format_1_is_reused_whole(tsb_run, cli, tmp_path):
    shutil.copytree(HERE / "run_1", tmp_path / "out")
    before = pd.read_csv(tmp_path / "out/results.csv")
    assert cli("leaderboard", "out").returncode == cli("report", "out").returncode == 0
    detectors = ("Last-1", "Memory", "Chronos", "Chronos+NCL", "Chronos+NCL-Memory")
    flags = ("--set", "horizon=64", "--series", "*spikes*", "--seeds", 1, "--precision", "float32", "--out", "out")
    assert "0 results to compute, 5 already stored" in tsb_run("--detector", *detectors, *flags).stderr
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/results.csv")[before.columns], before)
    cli("leaderboard", "out")
    assert len(pd.read_csv(tmp_path / "out/gains.csv")) == 2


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
