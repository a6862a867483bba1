"""What every detector promises."""

import json
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tab_ncl
from tab_ncl import TabNclError, create
from tab_ncl.detectors import Detector
from tests.helpers import ROOT, wave

NAMES = [
    "Last-1",
    "Last-3",
    "Centered-5",
    "Var-100",
    "Memory",
    "Ensemble",
    "Ensemble-Alarms",
    "Reconstructing+NCL",
    "Both+NCL",
] + [
    f"Toy{variant}"
    for variant in (
        "",
        "+NCL",
        "+NCL-Memory",
        "+NCL-Ensemble",
        "+CoRA",
        "+Shrunk",
        "+NCL-Untrained",
        "+Halfway",
        "+Smooth",
    )
]
REAL = ["Chronos+NCL", "Chronos+NCL-Memory"]
HARD = {
    "20 rows": wave(20),
    "constant": np.full(300, 0.1),
    "constant in training": np.append(np.full(200, 3.3), wave(200)),
    "binary": (wave(400, 2) > 0).astype(float),
    "one dead channel": wave(400, 3) * [1, 0, 1],
    "huge": wave(400) * 1e12,
    "tiny": wave(400) * 1e-12,
    "huge offset": wave(400) + 1e12,
    "explodes": np.append(wave(200) * 1e-12, wave(200) * 1e12),
}


@pytest.mark.parametrize("name", NAMES + REAL)
def test_hard_series_get_finite_aligned_scores(name):
    for label, values in HARD.items():
        scores = create(name).fit(values[: len(values) // 4]).decision_function(values)
        assert scores.shape == (len(values),), label
        assert np.isfinite(scores).all(), label
    assert create(name).fit(wave(300)).decision_function([0.5]).shape == (1,)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=4)
@given(exponent=st.integers(-12, 12), shift=st.floats(-1e4, 1e4), flat_training=st.booleans())
def test_rescaling_and_shifting_a_channel_keeps_the_ranking(name, exponent, shift, flat_training):
    values = wave(500, 2)
    # For the alarms, what counts as a change in a channel that stood still is a share of its level.
    values[:200, 1] *= not flat_training or "Alarms" in name
    moved = (values + np.array([0, shift])) * [1, 10.0**exponent]
    before, after = (create(name).fit(x[:200]).decision_function(x) for x in (values, moved))
    assert spearmanr(before, after).statistic > 0.999


@pytest.mark.parametrize("name", [*NAMES, *REAL, "Random", "IForest"])
def test_a_saved_detector_scores_identically_and_nothing_else_is_touched(name, tmp_path):
    frame = pd.DataFrame(wave(400, 2), columns=["a", "b"])
    original, states = frame.copy(), (random.getstate(), np.random.get_state()[1].copy(), torch.get_rng_state())
    detector = create(name, seed=3).fit(frame[:200])
    scores = detector.decision_function(frame)
    detector.save(tmp_path / "saved")
    for restored in (tab_ncl.load(tmp_path / "saved"), pickle.loads(pickle.dumps(detector))):
        np.testing.assert_array_equal(restored.decision_function(frame[["b", "a"]]), scores)
        assert restored.threshold_ == detector.threshold_
    pd.testing.assert_frame_equal(frame, original)
    assert random.getstate() == states[0]
    assert (np.random.get_state()[1] == states[1]).all()
    assert torch.equal(torch.get_rng_state(), states[2])


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "saved"
    create("Memory").fit(wave(100)).save(path)
    with safe_open(path, "np") as file:
        header = json.loads(file.metadata()["tab_ncl"])
    save_file(load_file(path), tmp_path / "newer", {"tab_ncl": json.dumps(header | {"format": 99})})
    with pytest.raises(TabNclError, match="format 99"):
        tab_ncl.load(tmp_path / "newer")
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(TabNclError, match="damaged"):
        tab_ncl.load(path)


def test_pyod_and_scikit_learn_habits():
    values = wave(600)
    values[500] += 5
    detector = create("Toy+NCL", k=4).fit(pd.Series(values[:300]))
    assert detector.decision_scores_.shape == detector.labels_.shape == (300,)
    flags = detector.predict(values)
    assert flags[500] == 1
    assert flags.sum() < 10
    assert clone(detector).get_params() == detector.get_params()
    assert detector.set_params(k=2).get_params()["k"] == 2
    with pytest.raises(TabNclError, match="not fitted"):
        detector.decision_function(values)


def test_gaps_keep_their_rows_and_are_counted():
    values = wave(300)
    values[[0, 150, 151]] = [np.nan, np.inf, np.nan]
    with pytest.warns(UserWarning, match="3 missing"):
        scores = create("Last-1").fit(wave(50)).decision_function(values)
    assert scores[[0, 150, 151]].tolist() == [0, 0, 0]
    assert len(scores) == 300


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pd.DataFrame(wave(9, 2), columns=["a", "c"]), r"missing \['b'\], unexpected \['c'\]"),
        (pd.DataFrame({"a": [1.0], "b": ["x"]}), "not numeric"),
        (wave(9, 3), "fitted on 2"),
        (np.zeros((3, 2001)), "beyond the limits"),
        (np.zeros((0, 2)), "empty"),
        (np.full((3, 2), np.nan), "no finite value"),
    ],
)
def test_bad_input_names_its_cause(values, message):
    detector = create("Last-1").fit(pd.DataFrame(wave(50, 2), columns=["a", "b"]))
    with pytest.raises(TabNclError, match=message):
        detector.decision_function(values)


def test_a_backbone_that_returns_nan_is_named():
    with pytest.raises(TabNclError, match="NotANumber returned NaN"):
        create("NotANumber").fit(wave(50)).decision_function(wave(50))


def test_the_example_script_finds_its_anomaly(tmp_path):
    example = ROOT / "docs" / "examples" / "detect.py"
    printed = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "2025-03-02" in printed
    assert "pressure" in printed


def test_a_pipeline_predicts_and_a_mask_is_a_gap():
    values = wave(600, 2)
    values[500] += 9
    assert make_pipeline(StandardScaler(), create("Last-1")).fit(values[:300]).predict(values)[500] == 1
    with pytest.warns(UserWarning, match="2 missing"):
        assert create("Last-1").fit(values[:300]).decision_function(np.ma.masked_greater(values, 5))[500] == 0


def test_the_first_use_of_a_backbone_leaves_the_global_generators_alone():
    code = (
        "import random, numpy, torch, tab_ncl\n"
        "states = lambda: (random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist())\n"
        "before = states()\n"
        "for name in ('NCL', 'LoRA'): tab_ncl.create('Chronos+' + name).fit(range(200)).decision_function([1])\n"
        "print(states() == before)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "True\n"


def test_tsb_ads_detectors_in_threads_leave_stdout_alone_and_explain_what_they_can():
    stdout, detector = sys.stdout, create("IForest").fit(wave(300))
    with ThreadPoolExecutor(4) as pool:
        explained = list(pool.map(detector.explain, [wave(300)] * 4))
    assert sys.stdout is stdout
    for scores, by_channel in explained:
        np.testing.assert_allclose(by_channel[:, 0], explained[0][0], atol=1e-6)
        np.testing.assert_array_equal(scores, explained[0][0])
    with pytest.warns(UserWarning, match="shares are unknown"):
        assert np.isnan(create("LOF").fit(wave(200, 2)).explain(wave(200, 2))[1]).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [("Sub_PCA", wave(20), "20 rows are too short"), ("PCA", np.zeros((900, 2)), "all zero")],
)
def test_a_failure_of_tsb_ads_detectors_names_its_likely_cause(name, values, cause):
    with pytest.raises(TabNclError, match=cause):
        create(name).fit(values).decision_function(values)


def test_a_threshold_that_could_not_be_tried_on_held_out_rows_says_why():
    class NeedsEveryRow(Detector):
        def _fit(self, train):
            return {"last": train[299]}

        def _score(self, values, by_channel):
            return abs(values - self.state["last"]).max(1)

    detector = create(NeedsEveryRow).fit(wave(300))
    with pytest.warns(UserWarning, match="IndexError.*too low for new rows"):
        assert detector.predict([0, 100]).tolist() == [0, 1]
