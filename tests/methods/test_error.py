"""The scoring path that X, X+NCL and the controls share."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tab_ncl import create
from tab_ncl.backbones.encoder import load_backbone
from tab_ncl.backbones.windows import distinct, windows_by_end
from tests.helpers import wave
from tests.toys import Toy


@pytest.mark.parametrize("name", ["Toy", "Toy+NCL", "Reconstructing", "Reconstructing+NCL", "Both", "Both+NCL"])
@given(length=st.integers(40, 150), horizon=st.integers(1, 8), place=st.sampled_from([0, 0.3, 0.7, 0.98, 1]))
def test_a_spike_peaks_at_its_own_index(name, length, horizon, place):
    values, spike = wave(length), round(place * (length - 1))
    values[spike] += 30
    assert create(name, horizon=horizon).fit(wave(100)).decision_function(values).argmax() == spike


@pytest.mark.parametrize("name", ["Chronos", "Chronos+NCL", "TTM", "TTM+NCL", "TSPulse", "TSPulse+NCL"])
@pytest.mark.parametrize("horizon", [1, 7])
def test_a_spike_peaks_at_its_own_index_with_real_weights(name, horizon):
    detector = create(name, horizon=16 if name.startswith("TSPulse") and horizon == 1 else horizon).fit(wave(600))
    for spike in (150, 199):
        values = wave(200)
        values[spike] += 10
        assert detector.decision_function(values).argmax() == spike


def test_plain_x_is_the_squared_forecast_error():
    train, values = wave(100), wave(80, seed=1)
    x = (values - train.mean()) / train.std()
    expected = [(x[t] - np.sort(x[t - 32 : t])[15]) ** 2 for t in range(32, 80)]
    np.testing.assert_allclose(create("Toy").fit(train).decision_function(values)[32:], expected, atol=1e-5)


def test_x_and_ncl_differ_by_ncl_alone():
    """With the gate shut and no misalignment term, nothing is left of NCL."""
    plain, adapted = (create(name, **more).fit(wave(100)) for name, more in [("Toy", {}), ("Toy+NCL", {"parts": "NP"})])
    assert not np.allclose(plain.decision_function(wave(90)), adapted.decision_function(wave(90)))
    adapted.fit_.state.readout.module.gate.fill_(-torch.inf)
    np.testing.assert_array_equal(plain.decision_function(wave(90)), adapted.decision_function(wave(90)))


def test_one_pass_feeds_all_and_changes_no_score():
    values = wave(300, 2)
    names = [
        ("Toy", 0),
        ("Toy+NCL", 0),
        ("Toy+NCL", 1),
        ("Toy+Halfway", 0),
        ("Toy+Smooth", 0),
        ("Toy+NCL-Untrained", 0),
    ]
    detectors = [create(name, seed).fit(values[:100]) for name, seed in names]
    alone = [detector.decision_function(values) for detector in detectors]
    Toy.windows_seen = 0
    shared = detectors[0].method_.score_pass(
        [x.fit_.state for x in detectors[::-1]], detectors[0]._rows(values), range(2)
    )
    np.testing.assert_array_equal([scores for scores, _ in shared[::-1]], alone)
    assert Toy.windows_seen == values.size
    assert len({scores.tobytes() for scores in alone}) == len(names)


def test_identical_windows_are_encoded_once():
    Toy.windows_seen = 0
    create("Toy").fit(wave(50)).decision_function(np.tile([0.0, 1.0, 5.0], 2000))
    assert Toy.windows_seen <= 32 + 3


@given(values=st.lists(st.integers(0, 1), min_size=1, max_size=60), length=st.integers(2, 9))
def test_distinct_windows(values, length):
    windows = windows_by_end(np.array(values, dtype=float), length)
    wanted = np.arange(0, len(windows), 2)
    rows, place = distinct(windows, wanted)
    np.testing.assert_array_equal(windows[rows][place], windows[wanted])
    assert len(rows) == len(np.unique(windows[wanted], axis=0))


@pytest.mark.parametrize("name", ["Chronos+NCL", "TTM+NCL"])
def test_scores_do_not_depend_on_how_windows_are_chunked_and_weights_never_change(name, monkeypatch):
    detector = create(name, learning_rate=0.1)
    encoder = detector.method_.encoder
    model = load_backbone(encoder.spec, encoder.source, encoder.weights.digest).model
    before = {key: weight.clone() for key, weight in model.state_dict().items()}
    scores = detector.fit(wave(600)).decision_function(wave(300))
    monkeypatch.setattr("tab_ncl.methods.foundation.CHUNK", 37)
    np.testing.assert_allclose(detector.decision_function(wave(300)), scores, rtol=1e-4, atol=1e-7)
    torch.testing.assert_close(dict(model.state_dict()), before, rtol=0, atol=0)


@pytest.mark.parametrize(
    "change",
    [{"parts": parts} for parts in ("N", "P", "C", "NP", "PC")]
    + [{"head_units": "series"}, {"head": "per-patch"}, {"head_init": "zero"}, {"gate": 0.9}, {"combine": "sum"}]
    + [{"sign": "largest"}, {"sampling": "spread"}, {"target": "input"}, {"shots": 1}, {"k": 2}, {"context": 16}]
    + [{"epochs": 50}, {"learning_rate": 0.01}, {"horizon": 4}],
    ids=str,
)
def test_every_setting_has_an_effect(change):
    default, changed = (create("Toy+NCL", **more).fit(wave(200)).decision_function(wave(90)) for more in ({}, change))
    assert not np.allclose(default, changed)


def test_the_margin_has_an_effect_once_some_views_meet_it():
    loose, strict = (create("Toy+NCL", margin=margin, learning_rate=0.01).fit(wave(200)) for margin in (0, 5))
    assert not np.allclose(loose.decision_function(wave(90)), strict.decision_function(wave(90)))
