"""Putting scores in comparable units. A baseline of None stands for the scores' own."""

import numpy as np

_SMALLEST_SPREAD = 1e-2  # scores that hardly vary are not magnified


def mean_and_spread(scores: np.ndarray) -> np.ndarray:
    """Return a baseline for `z_scores`: the scores' mean, and their deviation plus a small floor."""
    return np.array([scores.mean(), scores.std() + _SMALLEST_SPREAD])


def z_scores(scores: np.ndarray, baseline: np.ndarray | None) -> np.ndarray:
    """Return the scores standardised by a `baseline` from `mean_and_spread`, or by their own if it is None."""
    mean, spread = mean_and_spread(scores) if baseline is None else baseline
    return (scores - mean) / spread


def robust_deviation(x: np.ndarray) -> float:
    """Return the median distance to the median, scaled to equal the deviation of a normal sample."""
    return 1.4826 * float(np.median(np.abs(x - np.median(x))))


def root_baseline(distances: np.ndarray) -> np.ndarray:
    """Return a baseline for `root_z_scores`: the lowest distance, and the mean and spread of the excesses' roots."""
    lowest = distances.min()
    return np.array([lowest, *mean_and_spread(np.sqrt(distances - lowest))])


def root_z_scores(distances: np.ndarray, baseline: np.ndarray | None = None) -> np.ndarray:
    """Return z-scores of the distances' roots, so that one huge distance does not flatten all the others."""
    if baseline is None:
        return z_scores(np.sqrt(distances - distances.min()), None)
    return z_scores(np.sqrt(np.maximum(distances - baseline[0], 0)), baseline[1:])


def ramp(value: float, none: float, full: float) -> float:
    """Return a weight that is 0 where `value` is `none` and 1 where it is `full`, and linear between them."""
    return float(np.clip((value - none) / (full - none), 0, 1))
