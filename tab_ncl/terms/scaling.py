"""Putting terms in comparable units, and noticing a level that cannot be relied on."""

import numpy as np

_SMALLEST_SPREAD = 1e-2
_DRIFT_BLOCKS, _DRIFT_CORRELATION = 8, 0.95
_WANDERING, _FEWEST_STEPS, _FINEST = 0.25, 12, 1e-4


def mean_and_spread(scores: np.ndarray) -> np.ndarray:
    return np.array([scores.mean(), scores.std() + _SMALLEST_SPREAD])


def z_scores(scores: np.ndarray, baseline: np.ndarray | None) -> np.ndarray:
    """`baseline` is a mean and a spread; None takes the scores' own."""
    mean, spread = mean_and_spread(scores) if baseline is None else baseline
    return (scores - mean) / spread


def root_baseline(distances: np.ndarray) -> np.ndarray:
    """The lowest distance, and the mean and spread of the root of what exceeds it."""
    roots = np.sqrt(distances - distances.min())
    return np.array([distances.min(), roots.mean(), roots.std() + _SMALLEST_SPREAD])


def root_z_scores(distances: np.ndarray, baseline: np.ndarray | None = None) -> np.ndarray:
    """Roots, so that one huge distance does not flatten all the others. None takes the distances' own baseline."""
    lowest, mean, spread = root_baseline(distances) if baseline is None else baseline
    return (np.sqrt(np.maximum(distances - lowest, 0)) - mean) / spread


def wanders(x: np.ndarray) -> bool:
    """Whether the level moves so slowly that the training part cannot have shown all the levels that are normal."""
    if len(x) < 2 * _DRIFT_BLOCKS:
        return False
    x = np.clip(x, *np.quantile(x, [0.01, 0.99]))
    return bool(np.var([block.mean() for block in np.array_split(x, _DRIFT_BLOCKS)]) > _WANDERING * x.var())


def resolution(x: np.ndarray) -> float:
    """The size below which a change in a standardised channel is rounding: one step of its grid, if it has one."""
    steps = np.abs(np.diff(x[:100_000]))
    grid = np.diff(np.unique(x[:100_000])).min() if np.count_nonzero(steps) >= _FEWEST_STEPS else 0
    return max(float(grid), _FINEST)


def drifts(x: np.ndarray) -> bool:
    """Whether the level climbs or falls steadily, so that any later level would be new."""
    if len(x) < _DRIFT_BLOCKS:
        return False
    levels = np.array([block.mean() for block in np.array_split(x, _DRIFT_BLOCKS)])
    return bool(np.ptp(levels) > 0 and abs(np.corrcoef(levels, np.arange(_DRIFT_BLOCKS))[0, 1]) > _DRIFT_CORRELATION)
