import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tab_ncl import create
from tests.helpers import wave
from tests.toys import Toy

BOTH = pytest.mark.parametrize("name", ["Memory", "Chronos+NCL-Memory"])


def separation(scores, odd):
    return roc_auc_score(np.isin(np.arange(len(scores)), np.arange(odd.start, odd.stop)), scores)


@BOTH
@pytest.mark.parametrize("kind", ["spike", "shape", "level"])
def test_it_finds_each_kind_with_500_training_points(name, kind):
    values, odd = wave(2000), slice(1200, 1201 if kind == "spike" else 1280)
    values[odd] = {"spike": 4, "shape": wave(80, period=9), "level": values[odd] + 1.5}[kind]
    scores = create(name).fit(values[:500]).decision_function(values)
    assert scores[odd].max() == scores.max()


@BOTH
def test_training_windows_never_match_themselves(name):
    """Wherever the training part lies in what is scored, it gets the usual score of 0, not the floor of a match."""
    values = np.random.default_rng(0).standard_normal(3000)
    detector = create(name).fit(values[1000:2000])
    assert abs(detector.decision_function(values)[1200:1800].mean()) < 0.7
    assert abs(detector.decision_function(values[1200:1900]).mean()) < 0.7
    cast = detector.decision_function(values.astype(np.float32))
    np.testing.assert_allclose(cast, detector.decision_function(values), atol=1e-2)
    unrecognised = detector.decision_function(values, train_start=-10_000)
    assert unrecognised[1200:1800].mean() < -3
    assert detector.predict(values[2000:]).mean() < 0.1


@BOTH
def test_an_anomaly_in_training_does_not_excuse_its_repeat(name):
    values, odd = wave(6000), slice(4800, 4830)
    values[1200:1230] = values[odd] = 3
    cleaned, dirty = (create(name, cleaning=share).fit(values[:3000]).decision_function(values) for share in (0.1, 0))
    assert separation(cleaned[3000:], slice(1800, 1830)) > 0.99
    assert cleaned[odd].mean() > 2 * dirty[odd].mean()


@BOTH
def test_a_constant_training_part(name):
    values = np.full(1500, 2.0)
    values[1000:1020] = 2.5
    assert separation(create(name).fit(values[:500]).decision_function(values), slice(1000, 1020)) > 0.98


def test_a_steady_trend_is_not_an_anomaly():
    values = wave(3000) + np.arange(3000) / 200
    values[1500:1540] = wave(40, period=7) + 7.6
    assert 1480 < create("Memory").fit(values[:800]).decision_function(values).argmax() < 1560


@pytest.mark.parametrize("name", ["Memory", "Toy+NCL-Memory"])
def test_a_fault_in_one_channel_of_fifty_is_found_and_named(name):
    values, odd = wave(1500, 50, noise=0.2), slice(1000, 1060)
    values[odd, 17] *= 0.2
    scores, by_channel = create(name).fit(values[:600]).explain(values)
    assert separation(scores, odd) > 0.97
    assert by_channel[odd].mean(0).argmax() == 17


@BOTH
def test_a_broken_relation_between_channels(name):
    random = np.random.default_rng(0)
    shared, other = (np.convolve(random.standard_normal(2000), np.ones(5), "same") for _ in range(2))
    values, odd = np.column_stack([shared, shared, shared]) + 0.2 * random.standard_normal((2000, 3)), slice(1400, 1500)
    values[odd, 2] = other[odd]  # just as plausible on its own
    scores, by_channel = create(name).fit(values[:800]).explain(values)
    assert separation(scores, odd) > 0.98
    assert by_channel[odd].mean(0).argmax() == 2
    assert separation(create(name, relations=False).fit(values[:800]).decision_function(values), odd) < 0.9


@pytest.mark.parametrize(("scaling", "causal"), [("fit", True), ("span", False)])
def test_only_span_scaling_looks_at_the_distant_future(scaling, causal):
    values = wave(3000, 2)
    values[2500:] *= 5
    detector = create("Memory", scaling=scaling).fit(values[:800])
    early, whole = detector.decision_function(values[:2000]), detector.decision_function(values)
    assert np.allclose(early[:1700], whole[:1700], atol=1e-3) == causal


def test_it_encodes_fewer_windows_than_plain_x_and_its_memory_is_bounded():
    Toy.windows_seen = 0
    detector = create("Toy+NCL-Memory").fit(wave(20_000))
    detector.decision_function(wave(20_000, seed=1))
    assert Toy.windows_seen < 20_000 / 2
    assert len(detector.fit_.state.windows[0].by_length[0].bank.points) <= 2000
