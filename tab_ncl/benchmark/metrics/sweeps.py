"""TSB-AD's point-adjusted, event and range F1, each at the best of 100 evenly spaced thresholds.

A point's height is the number of thresholds below its score: threshold t flags the points whose height exceeds t.
"""

import numpy as np

from tab_ncl.signal.events import reduce_spans, runs

# These are TSB-AD's.
STEPS = 100
EPSILON = 1e-15
_EXISTENCE_WEIGHT = 0.2  # the share of an event's recall that any overlap earns


def heights(scores: np.ndarray) -> np.ndarray:
    """Return for each row (T,) how many of the thresholds lie below its score."""
    return np.searchsorted(np.linspace(scores.min(), scores.max(), STEPS), scores).astype(np.int8)


def distinct_thresholds(height: np.ndarray) -> np.ndarray:
    """Return one threshold for each different, non-empty set of flagged points."""
    return np.flatnonzero(np.bincount(height)[1:])


def sums_above(by_height: np.ndarray) -> np.ndarray:
    """Turn totals for each height from 0 to `STEPS` into totals above each threshold, along the last axis."""
    from_the_top = by_height[..., :0:-1]  # a height of 0 is never flagged
    return from_the_top.cumsum(-1)[..., ::-1]


def flagged_count(height: np.ndarray) -> np.ndarray:
    """Return for each threshold how many of those heights it flags."""
    return sums_above(np.bincount(height, minlength=STEPS + 1))


def point_adjusted_f1(height: np.ndarray, labels: np.ndarray) -> float:
    """Return the best F1 over rows, if one flag in an event counts as a flag on all of its rows."""
    starts, ends = runs(labels)
    adjusted = np.repeat(reduce_spans(np.maximum, height, starts, ends), ends - starts)
    if labels[0]:
        adjusted[0] = height[0]  # TSB-AD's adjustment never reaches the first point
    hits = flagged_count(adjusted)
    return (2 * hits / (hits + flagged_count(height[~labels]) + labels.sum())).max()


def event_f1(height: np.ndarray, labels: np.ndarray) -> float:
    """Return the best F1 of the recall over events and the precision over rows."""
    starts, ends = runs(labels)
    searched = np.append(height[:-1], 0)  # TSB-AD leaves the series' last point out of its event
    recall = flagged_count(reduce_spans(np.maximum, searched, starts, ends)) / len(starts)
    precision = flagged_count(height[labels]) / np.maximum(flagged_count(height), 1)
    return (2 * recall * precision / (recall + precision + EPSILON)).max()


def range_f1(height: np.ndarray, labels: np.ndarray) -> float:
    """Return the best F1 over ranges (Tatbul et al. 2018), in which a range that is met in pieces earns less."""
    starts, ends = runs(labels)
    best = 0.0
    for threshold in distinct_thresholds(height):
        flag_starts, flag_ends = runs(height > threshold)
        # For each event: the first flagged range that overlaps it, and how many do.
        first = np.searchsorted(flag_ends, starts, "right")
        met = np.searchsorted(flag_starts, ends) - first
        if not met.any():
            continue
        # Every overlapping pair of a labelled event and a flagged range.
        event = np.repeat(np.arange(len(starts)), met)
        pairs_before = met.cumsum() - met
        flag = first[event] + np.arange(len(event)) - pairs_before[event]
        overlap = np.minimum(ends[event], flag_ends[flag]) - np.maximum(starts[event], flag_starts[flag])
        covered = (overlap / (ends - starts)[event] / met[event]).sum()
        recall = (_EXISTENCE_WEIGHT * np.count_nonzero(met) + (1 - _EXISTENCE_WEIGHT) * covered) / len(starts)
        precision = (overlap / (flag_ends[flag] - flag_starts[flag]) / np.bincount(flag)[flag]).sum() / len(flag_starts)
        best = max(best, 2 * recall * precision / (recall + precision))
    return best
