"""Putting terms in comparable units, and noticing a level that cannot be relied on."""

import numpy as np

_SMALLEST_SPREAD = 1e-2
_DRIFT_BLOCKS, _DRIFT_CORRELATION = 8, 0.95


def mean_and_spread(scores: np.ndarray) -> np.ndarray:
    return np.array([scores.mean(), scores.std() + _SMALLEST_SPREAD])


def z_scores(scores: np.ndarray, baseline: np.ndarray | None) -> np.ndarray:
    """`baseline` is a mean and a spread; None takes the scores' own."""
    mean, spread = mean_and_spread(scores) if baseline is None else baseline
    return (scores - mean) / spread


def drifts(x: np.ndarray) -> bool:
    """Whether the level climbs or falls steadily, so that any later level would be new."""
    if len(x) < _DRIFT_BLOCKS:
        return False
    levels = np.array([block.mean() for block in np.array_split(x, _DRIFT_BLOCKS)])
    return bool(np.ptp(levels) > 0 and abs(np.corrcoef(levels, np.arange(_DRIFT_BLOCKS))[0, 1]) > _DRIFT_CORRELATION)
