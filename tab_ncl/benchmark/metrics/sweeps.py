"""TSB-AD's point-adjusted, event and range F1, each at the best of 100 evenly spaced thresholds.

A point's height is the number of thresholds below its score: threshold t flags the points whose height exceeds t.
"""

import numpy as np

from tab_ncl.signal.events import reduce_spans, runs

STEPS = 100
EPSILON = 1e-15
_EXISTENCE_WEIGHT = 0.2


def heights(scores: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.linspace(scores.min(), scores.max(), STEPS), scores).astype(np.int8)


def distinct_thresholds(height: np.ndarray) -> np.ndarray:
    """Return one threshold for each different, non-empty set of flagged points."""
    return np.flatnonzero(np.bincount(height)[1:])


def flagged_weight(height: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return for each threshold the total weight of what it flags."""
    return np.bincount(height, weights, minlength=STEPS + 1)[:0:-1].cumsum()[::-1]


def point_adjusted_f1(height: np.ndarray, labels: np.ndarray) -> float:
    starts, ends = runs(labels)
    adjusted = np.repeat(reduce_spans(np.maximum, height, starts, ends), ends - starts)
    if labels[0]:
        adjusted[0] = height[0]  # TSB-AD's adjustment never reaches the first point
    hits = flagged_weight(adjusted)
    return (2 * hits / (hits + flagged_weight(height[~labels]) + labels.sum())).max()


def event_f1(height: np.ndarray, labels: np.ndarray) -> float:
    starts, ends = runs(labels)
    searched = np.append(height[:-1], 0)  # TSB-AD leaves the series' last point out of its event
    recall = flagged_weight(reduce_spans(np.maximum, searched, starts, ends)) / len(starts)
    precision = flagged_weight(height[labels]) / np.maximum(flagged_weight(height), 1)
    return (2 * recall * precision / (recall + precision + EPSILON)).max()


def range_f1(height: np.ndarray, labels: np.ndarray) -> float:
    starts, ends = runs(labels)
    best = 0.0
    for threshold in distinct_thresholds(height):
        flag_starts, flag_ends = runs(height > threshold)
        first = np.searchsorted(flag_ends, starts, "right")
        met = np.searchsorted(flag_starts, ends) - first
        if not met.any():
            continue
        # Every overlapping pair of a labelled event and a flagged range.
        event = np.repeat(np.arange(len(starts)), met)
        flag = np.arange(len(event)) + np.repeat(first - met.cumsum() + met, met)
        overlap = np.minimum(ends[event], flag_ends[flag]) - np.maximum(starts[event], flag_starts[flag])
        covered = (overlap / (ends - starts)[event] / met[event]).sum()
        recall = (_EXISTENCE_WEIGHT * np.count_nonzero(met) + (1 - _EXISTENCE_WEIGHT) * covered) / len(starts)
        precision = (overlap / (flag_ends[flag] - flag_starts[flag]) / np.bincount(flag)[flag]).sum() / len(flag_starts)
        best = max(best, 2 * recall * precision / (recall + precision))
    return best
