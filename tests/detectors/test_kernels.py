"""Each fast kernel against a naive twin."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.ndimage import median_filter

from tab_ncl.monitoring.alarms.evidence import SIZES, Evidence
from tab_ncl.monitoring.alarms.signals import standstill
from tab_ncl.signal.neighbours import GROUPS, Reference, closest_stretch
from tab_ncl.signal.relations import held_out_residuals
from tab_ncl.signal.residuals import local_median
from tab_ncl.signal.smoothing import mean_over_windows
from tab_ncl.signal.windows import described

SEEDS = pytest.mark.parametrize("seed", range(3))


@SEEDS
def test_the_search_for_neighbours(seed):
    x, length = np.random.default_rng(seed).normal(size=600), 6
    reference = Reference.sampled(x, length, 160, np.copy, lambda windows: (windows.mean(0), np.empty(0)))
    ends = np.arange(length, len(x), 7)
    distances = np.array(
        [
            [
                np.inf
                if abs(end - other) < length
                else np.linalg.norm(x[end - length : end] - x[other - length : other])
                for other in reference.ends
            ]
            for end in ends
        ]
    )
    queries = (described(x, length, ends, np.copy) - reference.centre).astype(np.float32)
    np.testing.assert_allclose(
        reference.best_of_groups(queries, ends).T, np.sort(distances.reshape(len(ends), GROUPS, -1).min(2)), atol=1e-3
    )
    found = reference.nearest(queries, ends, 2)[0]
    np.testing.assert_allclose(found, np.sort(distances)[:, :2].mean(1), atol=1e-3)


@SEEDS
def test_residuals_of_held_out_folds(seed):
    inputs, targets = np.split(np.random.default_rng(seed).normal(size=(40, 5)), [3], 1)
    folds, expected = np.arange(40) // 10, []
    for fold in range(4):
        x, y = inputs[folds != fold], targets[folds != fold]
        expected.append(targets[folds == fold] - inputs[folds == fold] @ np.linalg.inv(x.T @ x + np.eye(3)) @ x.T @ y)
    np.testing.assert_allclose(held_out_residuals(inputs, targets, folds, 1.0), np.vstack(expected))


@pytest.mark.parametrize("shape", [(1,), (2,), (50,), (50, 3)])
def test_the_local_median(shape):
    x = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_array_equal(local_median(x), median_filter(x, 7, mode="mirror", axes=0))


@SEEDS
def test_the_closest_stretch(seed):
    series, stretch = np.split(1e6 + np.random.default_rng(seed).normal(size=320), [300])
    expected = min((series[start : start + 20] for start in range(281)), key=lambda x: ((x - stretch) ** 2).sum())
    np.testing.assert_array_equal(closest_stretch(stretch, series), expected)


@SEEDS
def test_the_mean_over_covering_windows(seed):
    ends = np.arange(8, 60, 3)
    scores = np.random.default_rng(seed).normal(size=len(ends))
    expected = [scores[(ends - 8 <= row) & (row < ends)].mean() for row in range(ends[-1])]
    np.testing.assert_allclose(mean_over_windows(scores, ends, 8), expected)


@SEEDS
def test_how_long_a_value_has_stood_still(seed):
    values, expected = np.random.default_rng(seed).integers(2, size=50).astype(float), [1]
    for before, value in pairwise(values):
        expected.append(expected[-1] + 1 if value == before else 1)
    assert standstill(values, np.ones(50, bool)).tolist() == expected


@SEEDS
def test_a_value_is_outside_its_limits_exactly_if_it_is_too_rare(seed):
    evidence = Evidence(np.array([1, 4]), np.array([np.inf, 3]), np.array([[SIZES, 2 * SIZES], [3 * SIZES, 3 * SIZES]]))
    signal = 2 * np.random.default_rng(seed).normal(size=400)
    low, high = evidence.limits(signal, 400, 0.5, threshold=4)
    assert ((evidence.log_return_periods(signal, 400, 0.5) > 4) == ((signal < low) | (signal > high))).all()
