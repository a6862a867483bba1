"""Whether a channel's level can be relied on, and how finely it is measured."""

import numpy as np

_STRETCHES = 8  # that the level is followed over
_DRIFT_CORRELATION = 0.95  # of their levels with time; a random walk seldom reaches it
_WANDERING = 0.25  # the share of the variance that lies between them; noise and cycles leave next to none
_STEADY_MOVE = 0.2  # deviations from one stretch's level to the next; a random walk moves by about two
_WALK_SLACK = 0.2  # on a random walk's exponent of 0.5; noise has 0, and a smooth series 1
_FEWEST_STEPS = 12  # with fewer changes, the smallest is an event and not a grid
_SAMPLE = 100_000  # rows that are enough to judge a series by


def _levels(x: np.ndarray) -> np.ndarray:
    """Return the mean of each of a few equal stretches of the series."""
    return np.array([stretch.mean() for stretch in np.array_split(x, _STRETCHES)])


def wanders(x: np.ndarray) -> bool:
    """Whether the level moves so slowly that the training part cannot have shown all the levels that are normal."""
    if len(x) < 2 * _STRETCHES:
        return False
    x = np.clip(x, *np.quantile(x, [0.01, 0.99]))
    return bool(_levels(x).var() > _WANDERING * x.var())


def walks(x: np.ndarray) -> bool:
    """Whether its changes grow as the root of the time, at short lags and at long ones, as a random walk's do."""
    x = x[:_SAMPLE]
    if len(x) < _STRETCHES**2:
        return False
    lags = np.geomspace(1, len(x) / 16, 3).round().astype(int)
    changes = np.array([np.median(np.abs(x[lag:] - x[:-lag])) for lag in lags])
    if not changes.all():
        return False
    exponents = np.diff(np.log(changes)) / np.diff(np.log(lags))
    return bool((np.abs(exponents - 0.5) < _WALK_SLACK).all())


def drifts(x: np.ndarray) -> bool:
    """Whether the level climbs or falls steadily, so that any later level would be new."""
    if len(x) < _STRETCHES:
        return False
    levels = _levels(x)
    if np.ptp(levels) == 0:
        return False
    correlation_with_time = np.corrcoef(levels, np.arange(_STRETCHES))[0, 1]
    return bool(abs(correlation_with_time) > _DRIFT_CORRELATION)


def is_stationary(x: np.ndarray) -> bool:
    """Whether the series keeps to its levels: it neither drifts steadily nor moves as a random walk does."""
    return not (drifts(x) or walks(x))


def resolution_of(x: np.ndarray) -> float:
    """Return a series' resolution: the smallest difference between two values, or 0 if it changes too seldom."""
    sample = x[:_SAMPLE]
    if np.count_nonzero(np.diff(sample)) < _FEWEST_STEPS:
        return 0
    return float(np.diff(np.unique(sample)).min())


def keeps_moving(x: np.ndarray) -> bool:
    """Whether the level wanders most of the time. One that is steady but for a step or a spell of creeping does not."""
    if not wanders(x):
        return False
    stretches = np.array_split(x, 2 * _STRETCHES)
    moves = np.abs(np.diff([stretch.mean() for stretch in stretches]))
    return bool(np.median(moves) >= _STEADY_MOVE * np.median([stretch.std() for stretch in stretches]))
