import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from tab_ncl import create
from tests.helpers import wave

EITHER = pytest.mark.parametrize("live", [False, True])


def scores_of(values, live=False, train=1000, name="Ensemble"):
    return create(name, live=live).fit(values[:train]).decision_function(values)


@EITHER
@pytest.mark.parametrize("base", ["noise", "cycle", "walk"])
def test_a_spike_peaks_at_its_own_row_and_no_scores_tie(base, live):
    noise = np.random.default_rng(0).standard_normal(3000)
    values = {"noise": noise, "cycle": 10 * wave(3000, noise=0.1), "walk": noise.cumsum()}[base]
    values[2001] += 12
    scores = scores_of(values, live)
    assert scores.argmax() == 2001 and len(np.unique(scores[600:-600])) == 1800


@EITHER
def test_dense_spikes_are_each_found(live):
    random = np.random.default_rng(0)
    spiked = random.random(5000) < 0.08
    values = random.standard_normal(5000).cumsum() + spiked * random.choice([-1, 1], 5000) * random.uniform(
        15, 30, 5000
    )
    assert average_precision_score(spiked, scores_of(values, live)) > 0.9


@pytest.mark.parametrize("name", ["Ensemble", "Chronos+NCL-Ensemble"])
def test_a_wrong_cycle_of_normal_size(name):
    values = wave(6000, period=90) + wave(6000, period=45, seed=1)
    values[4000:4090] = values[4000:4090][::-1]
    assert 3980 < scores_of(values, name=name).argmax() < 4110


def test_nothing_comes_from_a_rows_position():
    values = wave(4000)
    values[500:520] += 2
    values[3500:3520] += 2
    scores = scores_of(values, train=2000)
    assert scores[500:520].max() == pytest.approx(scores[3500:3520].max(), rel=0.3)


def commanded():
    commands = np.random.default_rng(0).random((3000, 30)) < np.geomspace(0.0003, 0.05, 30)
    return np.column_stack([wave(3000, 2), wave(3000, noise=0) > 0, commands])


def test_commands_do_not_drown_a_sensor():
    values = commanded()
    values[2000:2050, 1] *= 0.5
    scores, by_channel = create("Ensemble").fit(values[:1000]).explain(values)
    assert 1990 < scores.argmax() < 2060 and by_channel[scores.argmax()].argmax() == 1


@EITHER
@pytest.mark.parametrize("fault", ["stuck", "flipped"])
def test_a_stuck_or_flipped_command_shows(fault, live):
    values = commanded()
    values[2000:2100, 2] = 1 if fault == "stuck" else 1 - values[2000:2100, 2]
    scores, by_channel = create("Ensemble", live=live).fit(values[:1000]).explain(values)
    assert 1990 < scores.argmax() < 2110 and by_channel[2000:2100].mean(0).argmax() == 2


def test_one_fault_among_fifty_sensors_is_found_and_the_terms_add_up():
    values = wave(1500, 50, noise=0.2)
    values[1000:1060, 17] *= 0.2
    detector = create("Ensemble").fit(values[:600])
    (scores, by_channel), by_term = detector.explain(values), detector.explain(values, by="term")[1]
    assert 990 < scores.argmax() < 1070 and by_channel[1000:1060].mean(0).argmax() == 17
    np.testing.assert_allclose(by_term.sum(axis=1), scores, atol=1e-9)
    assert {"points", "amplitude", "joint", "relations"} <= set(by_term)
