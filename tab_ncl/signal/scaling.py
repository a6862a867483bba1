"""Putting scores in comparable units. A baseline of None stands for the scores' own."""

import numpy as np

_SMALLEST_SPREAD = 1e-2  # scores that hardly vary are not magnified


def mean_and_spread(scores: np.ndarray) -> np.ndarray:
    return np.array([scores.mean(), scores.std() + _SMALLEST_SPREAD])


def z_scores(scores: np.ndarray, baseline: np.ndarray | None) -> np.ndarray:
    mean, spread = mean_and_spread(scores) if baseline is None else baseline
    return (scores - mean) / spread


def root_baseline(distances: np.ndarray) -> np.ndarray:
    """The lowest distance, and the mean and spread of the root of what exceeds it."""
    return np.array([distances.min(), *mean_and_spread(np.sqrt(distances - distances.min()))])


def root_z_scores(distances: np.ndarray, baseline: np.ndarray | None = None) -> np.ndarray:
    """Roots, so that one huge distance does not flatten all the others."""
    roots = np.sqrt(np.maximum(distances - (distances.min() if baseline is None else baseline[0]), 0))
    return z_scores(roots, None if baseline is None else baseline[1:])


def ramp(value: float, none: float, full: float) -> float:
    """0 at `none` and 1 at `full`, with a straight line between: a gate without a cliff."""
    return float(np.clip((value - none) / (full - none), 0, 1))
