import subprocess
import sys

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sklearn.metrics import average_precision_score, roc_auc_score

from tab_ncl import create
from tab_ncl.methods.ensemble.parameters import TERMS
from tab_ncl.signal.periods import cycle_of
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
    assert scores.argmax() == 2001
    assert len(np.unique(scores[600:-600])) == 1800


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
    values[1500:1520] += 2
    values[3500:3520] += 2
    scores = scores_of(values, train=1000)
    assert scores[1500:1520].max() == pytest.approx(scores[3500:3520].max(), rel=0.3)


def commanded():
    commands = np.random.default_rng(0).random((3000, 30)) < np.geomspace(0.0003, 0.05, 30)
    return np.column_stack([wave(3000, 2), wave(3000, noise=0) > 0, commands])


def test_commands_do_not_drown_a_sensor():
    values = commanded()
    values[2000:2050, 1] *= 0.5
    scores, by_channel = create("Ensemble").fit(values[:1000]).explain(values)
    assert 1990 < scores.argmax() < 2060
    assert by_channel[scores.argmax()].argmax() == 1


@EITHER
@pytest.mark.parametrize("fault", ["stuck", "flipped"])
def test_a_stuck_or_flipped_command_shows(fault, live):
    values = commanded()
    values[2000:2100, 2] = 1 if fault == "stuck" else 1 - values[2000:2100, 2]
    scores, by_channel = create("Ensemble", live=live).fit(values[:1000]).explain(values)
    assert 1990 < scores.argmax() < 2110
    assert by_channel[2000:2100].mean(0).argmax() == 2


def test_one_fault_among_fifty_sensors_is_found_and_the_terms_add_up():
    values = wave(1500, 50, noise=0.2)
    values[1000:1060, 17] *= 0.2
    detector = create("Ensemble").fit(values[:600])
    (scores, by_channel), by_term = detector.explain(values), detector.explain(values, by="term")[1]
    assert 990 < scores.argmax() < 1070
    assert by_channel[1000:1060].mean(0).argmax() == 17
    np.testing.assert_allclose(by_term.sum(axis=1), scores, atol=1e-9)
    assert {"points", "amplitude", "relations"} <= set(by_term)


@pytest.mark.parametrize("channels", [1, 3, 20])
def test_a_span_far_from_the_training_part_is_flagged_at_any_length(channels):
    train, normal = np.split(wave(2800, channels, noise=0.1), [800])
    detector = create("Ensemble").fit(train)
    assert not detector.predict(normal).any()
    for rows in (255, 256, 1200):
        assert detector.predict(normal[:rows] + 50).all()
    normal[600:] += 50
    flags = detector.predict(normal)
    assert flags[700:].all()
    assert flags[:300].mean() < 0.1


@pytest.mark.parametrize("name", ["Ensemble", "Memory"])
def test_flags_hug_one_spike(name):
    values = wave(4000, period=50, noise=0.1)
    values[3000] += 5
    flags = create(name).fit(values[:2000]).predict(values)
    assert flags[3000]
    assert flags.sum() <= 20


@pytest.mark.parametrize("name", ["Ensemble", "Memory"])
@pytest.mark.parametrize("seed", range(3))
def test_flags_hug_a_dip_of_ten_rows(name, seed):
    values = wave(4000, period=50, noise=0.1, seed=seed)
    values[3000:3010] -= 2
    flags = create(name).fit(values[:2000]).predict(values)
    assert flags[3000:3010].sum() >= 8
    assert flags.sum() <= 15


@pytest.mark.parametrize("channels", [1, 8])
def test_one_new_row_is_judged_against_the_training_part(channels):
    values = wave(2100, channels, period=50, noise=0.1)
    detector = create("Ensemble").fit(values[:2000])
    assert sum(detector.predict(row[None])[0] for row in values[2000:]) <= 1
    values[2000, 0] = 5
    assert detector.predict(values[2000:2001])[0]


@pytest.mark.parametrize("term", sorted(set(TERMS) - {"backbone"}))
def test_any_term_can_be_left_out(term):
    noisy = np.random.default_rng(0).normal(size=1200)
    plant = np.column_stack([beats(1200, 60), wave(1200, 2), wave(1200, noise=0) > 0])
    values = noisy if term == "bursts" else plant
    every, fewer = (
        set(create("Ensemble", without=name).fit(values[:600]).explain(values, by="term")[1])
        for name in ("nothing", term)
    )
    assert every - fewer == {term}


@EITHER
@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_is_no_fault(seed, live):
    values = np.random.default_rng(seed).normal(size=8000).cumsum()
    assert create("Ensemble", live=live).fit(values[:2000]).predict(values).mean() < 0.01


def test_a_chaotic_series_that_is_nudged_is_found_by_its_dynamics():
    values = [1.2] * 18
    for _ in range(30_000):  # Mackey-Glass
        values.append(0.9 * values[-1] + 0.25 * values[-18] / (1 + values[-18] ** 10))
    values = np.array(values[500:])
    values[20_000:20_020] += 0.02 * np.hanning(20)
    scores, terms = create("Ensemble").fit(values[:5000]).explain(values, by="term")
    assert abs(scores.argmax() - 20_000) < 60
    assert terms.iloc[scores.argmax()].idxmax() == "dynamics"


def test_the_ensemble_and_the_alarms_need_no_torch():
    program = """
import sys, numpy, tab_ncl
values = numpy.random.default_rng(0).standard_normal((600, 24))
tab_ncl.create("Ensemble").fit(values[:300]).predict(values)
tab_ncl.detect(values[:, :3], train_size=300)
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, env={})  # without the tests' own plugins


def beats(rows, period=100, seed=0):
    random = np.random.default_rng(seed)
    phase = np.cumsum(1 + 0.5 * gaussian_filter1d(random.standard_normal(rows), period)) / period % 1
    return np.exp(-(((phase - 0.3) / 0.03) ** 2)) + 0.3 * np.sin(2 * np.pi * phase) + random.normal(0, 0.004, rows)


def with_and_without(term, values, train):
    return (
        create("Ensemble", without=name).fit(values[:train]).decision_function(values) for name in ("nothing", term)
    )


def lead(scores, fault):
    """How far the fault's peak is above every score that is not beside it."""
    return scores[fault].max() - np.delete(scores, slice(fault.start - 300, fault.stop + 300)).max()


def test_texture_finds_a_cycle_that_is_too_smooth():
    values, fault = beats(12_000), slice(8000, 8100)
    values[fault] = gaussian_filter1d(values, 1.2)[fault]
    scores, without = with_and_without("texture", values, 3000)
    assert lead(scores, fault) > 1.2 * lead(without, fault) > 0


def test_a_fault_of_many_cycles_stays_above_the_rest():
    values = beats(16_000)
    values[10_000:12_000] = beats(2000, period=70, seed=1)
    assert average_precision_score(np.arange(16_000) // 2000 == 5, scores_of(values, train=3000)) > 0.8


@pytest.mark.parametrize("hidden", ["by a wandering baseline", "by its length"])
def test_shapes_are_compared_though_the_cycle_is_hidden(hidden):
    drift = 40 * gaussian_filter1d(np.random.default_rng(0).standard_normal(20_000), 300)
    values = beats(20_000) + drift if "baseline" in hidden else gaussian_filter1d(beats(20_000, period=900), 3)
    assert not cycle_of(values)
    terms = create("Ensemble").fit(values[:6000]).explain(values, by="term")[1]
    assert (terms[["shape", "cycle", "texture"]].std() > 0).all()


def test_a_long_change_of_level_outranks_bursts():
    random = np.random.default_rng(0)
    values = random.standard_normal(12_000) + (random.random(12_000) < 0.001) * 6
    values[8400:9000] += 6
    scores = scores_of(values, train=3000)
    assert average_precision_score(np.arange(12_000) // 600 == 14, scores) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_level_that_fills_most_of_the_span_outranks_the_normal_rows(seed):
    values = np.random.default_rng(seed).normal(size=6000)
    values[1800:] += 10
    detector = create("Ensemble").fit(values[:1000])
    scores = detector.decision_function(values)
    assert (scores[2000:] > np.quantile(scores[:1600], 0.99)).mean() > 0.9
    assert detector.predict(values)[:1600].mean() <= 0.01


@pytest.mark.parametrize("start", [1800, 4000, 5500])
def test_a_far_level_is_flagged_however_much_of_the_span_it_fills(start):
    values = np.random.default_rng(0).normal(size=6000)
    values[start:] += 10
    flags = create("Ensemble").fit(values[:1000]).predict(values)
    assert flags[start:].mean() > 0.95
    assert flags[:start].mean() < 0.01


@pytest.mark.parametrize("size", [-10, 2, 5])
@pytest.mark.parametrize("start", [1800, 4000, 5500])
def test_a_new_level_is_flagged_and_outranks_normal_rows_however_much_of_the_span_it_fills(start, size):
    values = np.random.default_rng(0).normal(size=6000)
    values[start:] += size
    detector = create("Ensemble").fit(values[:1000])
    scores, flags = detector.decision_function(values), detector.predict(values)
    assert flags[start:].mean() > 0.95
    assert flags[: start - 50].mean() < 0.01
    assert np.median(scores[start:]) > np.quantile(scores[: start - 200], 0.99)


LASTING = {
    "flat": lambda values: 0 * values,
    "doubled": lambda values: 2 * values,
    "halved": lambda values: values / 2,
    "faster": lambda values: wave(len(values), period=35, noise=0.1),
}


@pytest.mark.parametrize("fault", LASTING)
@pytest.mark.parametrize("first_scored", [0, 1000, 1800])
def test_a_changed_waveform_is_flagged_however_much_of_the_span_it_fills(fault, first_scored):
    values = wave(6000, period=50, noise=0.1)
    values[1800:] = LASTING[fault](values[1800:])
    flags = create("Ensemble").fit(values[:1000]).predict(values[first_scored:])
    assert flags[-4200:].mean() > 0.95
    assert flags[:-4250].sum() < 20


def test_noise_that_dies_down_for_good_is_flagged():
    values = np.random.default_rng(0).normal(size=6000)
    values[1800:] /= 20
    flags = create("Ensemble").fit(values[:1000]).predict(values)
    assert flags[1850:].all()
    assert flags[:1750].mean() < 0.01


@pytest.mark.parametrize("left", [0, 0.02, 0.2])
@pytest.mark.parametrize("start", [1200, 1800])
def test_noise_that_dies_down_for_most_of_the_span_ranks_above_the_rare_normal_rows(left, start):
    values = np.random.default_rng(0).normal(size=6000)
    values[start:] *= left
    scores = create("Ensemble").fit(values[:1000]).decision_function(values)
    assert roc_auc_score(np.arange(6000) >= start, scores) > 0.89


def test_one_of_many_sensors_that_sticks_for_most_of_the_span_ranks_above_the_normal_rows():
    values = np.random.default_rng(0).normal(size=(6000, 8))
    values[1600:, 0] = 0
    scores = create("Ensemble").fit(values[:1000]).decision_function(values)
    assert (scores[1900:] > np.quantile(scores[:1300], 0.9)).mean() > 0.95


@pytest.mark.parametrize("channels", [1, 8])
@pytest.mark.parametrize("rows", [2, 3, 5])
def test_a_spike_among_a_few_later_rows_is_flagged(rows, channels):
    values = np.random.default_rng(0).normal(size=(1000 + rows, channels))
    values[1000 + rows // 2] += 30
    detector = create("Ensemble").fit(values[:1000])
    assert detector.predict(values[1000:])[rows // 2]
    assert detector.decision_function(values[1000:]).argmax() == rows // 2


@pytest.mark.parametrize("rows", [3, 5, 10])
def test_a_few_normal_rows_of_many_sensors_are_not_flagged(rows):
    values = np.random.default_rng(0).normal(size=(50 + rows, 25))
    assert not create("Ensemble").fit(values[:50]).predict(values[50:]).any()


def test_the_rows_between_recurring_spikes_are_no_step():
    values = np.random.default_rng(0).normal(size=6000)
    values[3000::110] += 200
    assert create("Ensemble").fit(values[:1000]).predict(values).mean() < 0.05


def test_a_slow_drift_within_reach_of_the_training_range_is_no_step():
    values = np.random.default_rng(0).normal(size=6000) + np.maximum(np.arange(6000) - 1000, 0) / 2500
    assert create("Ensemble").fit(values[:1000]).predict(values).mean() < 0.01


@pytest.mark.parametrize("delay", [0.3, 0.5, 4.6])
def test_an_exact_wave_that_is_sampled_at_another_phase_is_no_step(delay):
    train, later = (np.sin((np.arange(2000) + each) * 2 * np.pi / 50) for each in (0, delay))
    assert create("Ensemble").fit(train).predict(later).mean() < 0.01


def test_a_recording_far_longer_than_the_training_part_is_scored():
    values = np.random.default_rng(0).normal(size=2550)
    values[2000] += 10
    assert create("Ensemble").fit(values[:50]).decision_function(values[50:]).argmax() == 1950


def test_the_calm_between_two_flare_ups_belongs_to_the_episode():
    values = wave(3000, 20, noise=0.1)
    values[[2000, 2080]] += 3
    scores, without = with_and_without("episodes", values, 1000)
    assert scores[2040] > 1.5 * without[2040]
    assert scores[2040] < scores[2000]


def test_a_short_input_is_judged_by_the_latest_fit():
    detector, values = create("Ensemble"), wave(900, noise=0.1)
    assert detector.fit(values[:800] + 50).predict(values[800:]).all()
    assert not detector.fit(values[:800]).predict(values[800:]).any()


@EITHER
@pytest.mark.parametrize("share_on", [0.02, 0.5])
def test_a_stuck_switch_without_a_rhythm_is_flagged(share_on, live):
    values = np.column_stack([wave(4000, 2, noise=0.1), np.random.default_rng(0).random(4000) < share_on])
    values[3000:3300, 2] = 1
    flags = create("Ensemble", live=live).fit(values[:2000]).predict(values)
    assert flags[3050:3250].all()
    assert flags[:2900].sum() <= 1


def test_the_seam_between_the_training_part_and_the_next_rows_is_no_fault():
    """TAB's two parts can be separate recordings, and its own runner does not say that one follows the other."""
    train, later = np.linspace(-1, 1, 2000) + wave(2000) / 50, np.linspace(-1, 1, 4000) + wave(4000) / 50
    later[3000:] += 0.1
    detector = create("Ensemble").fit(train)
    scores = detector.decision_function(later, train_start=-len(train))
    assert abs(scores.argmax() - 3000) < 20
    np.testing.assert_allclose(scores, detector.decision_function(later))
