"""How often the tests claim what is false, by simulation."""

import numpy as np
import pandas as pd
import pytest

from tab_ncl.benchmark.metrics.protocols import TAB
from tab_ncl.benchmark.results import statistics
from tab_ncl.benchmark.results.statistics import IS_LEVEL, LEVEL, NOT_SHOWN, claim, in_words, paired

VUS_PR = TAB.metrics[0]
TRIALS = 300
MOST_FALSE = 0.08  # 5%, and the chance variation of that many trials


def simulated(seed, sizes, gain=0.0, between_datasets=0.0, between_series=0.1, averages_datasets=False):
    random = np.random.default_rng(seed)
    datasets = np.repeat(np.arange(len(sizes)), sizes)
    effects = random.normal(gain, between_datasets, len(sizes))[datasets]
    index = pd.MultiIndex.from_arrays([datasets, range(len(datasets))], names=["dataset", "series"])
    ours = pd.Series(0.5 + effects + random.normal(0, between_series, len(datasets)), index)
    return paired(ours, 0 * ours + 0.5, averages_datasets)


@pytest.mark.parametrize("averages_datasets", [False, True])
def test_only_the_test_over_datasets_keeps_its_level_when_effects_differ_by_dataset(averages_datasets):
    sizes = [20, 12, 8, 5, 5, 4, 3, 3]
    tests = pd.DataFrame(simulated(seed, sizes, 0, 0.1, 0.05, averages_datasets) for seed in range(TRIALS))
    assert (tests["p_datasets"] < LEVEL).mean() <= MOST_FALSE
    assert (tests["p"] < LEVEL).mean() > 0.25


def test_the_test_over_series_keeps_its_level_and_finds_a_real_gain():
    none, real = (pd.DataFrame(simulated(seed, [10, 10], gain) for seed in range(TRIALS)) for gain in (0, 0.1))
    assert (none["p"] < LEVEL).mean() <= MOST_FALSE
    assert (real["p"] < LEVEL).mean() > 0.9
    assert ((real["ci_low"] <= 0.1) & (real["ci_high"] >= 0.1)).mean() >= 1 - MOST_FALSE


@pytest.mark.parametrize("sizes", [[7], [1] * 6, [2] * 9, [3] * 15])
def test_an_interval_excludes_zero_just_when_its_test_rejects(sizes):
    for seed in range(60):
        for test in statistics.tests_of(simulated(seed, sizes, 0.06)):
            assert (test.p < LEVEL) == (test.low > 0 or test.high < 0)


def test_a_difference_that_matters_is_seldom_called_level():
    def share_called_level(gain):
        lines = [simulated(seed, [12], gain, between_series=0.015) for seed in range(TRIALS)]
        return np.mean([claim(x["gain"], statistics.tests_of(x)[0], VUS_PR) == IS_LEVEL for x in lines])

    assert share_called_level(VUS_PR.negligible) <= LEVEL
    assert share_called_level(0) > 0.8


def test_a_wide_interval_shows_nothing_and_few_datasets_are_named():
    line = simulated(0, [4, 4], between_series=0.3)
    assert claim(line["gain"], statistics.tests_of(line)[0], VUS_PR) == NOT_SHOWN
    assert "too few datasets (2)" in in_words(line, VUS_PR)
