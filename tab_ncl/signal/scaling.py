"""Putting scores in comparable units. A baseline of None stands for the scores' own."""

import numpy as np

_SMALLEST_SPREAD = 1e-2  # scores that hardly vary are not magnified


def mean_and_spread(scores: np.ndarray) -> np.ndarray:
    return np.array([scores.mean(), scores.std() + _SMALLEST_SPREAD])


def z_scores(scores: np.ndarray, baseline: np.ndarray | None) -> np.ndarray:
    mean, spread = mean_and_spread(scores) if baseline is None else baseline
    return (scores - mean) / spread


def robust_deviation(x: np.ndarray) -> float:
    """From the median distance to the median, scaled to equal the deviation of a normal sample."""
    return 1.4826 * float(np.median(np.abs(x - np.median(x))))
