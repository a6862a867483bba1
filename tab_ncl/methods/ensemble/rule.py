"""The one rule by which any distance becomes a surprise that can be added to others."""

import numpy as np

from tab_ncl.methods.ensemble.parameters import Parameters

_ROUNDING = 1e-3  # roots that vary by less than this, in units of their mean, are not magnified
_SMALLEST_MEAN = 1e-4  # a distance under this is rounding, in the units of any description


def baseline_of(distances: np.ndarray) -> np.ndarray:
    """Of (..., N): the median, mean and deviation (3, ..., 1) of the roots, which one huge distance does not rule."""
    roots = np.sqrt(distances)
    return np.array([np.median(roots, -1), roots.mean(-1), roots.std(-1)])[..., None]


def surprise(distances: np.ndarray, training: np.ndarray, span: np.ndarray | None, tuned: Parameters) -> np.ndarray:
    """How far a z-score is beyond the knee, given the baselines of the training part and of the span, if any.

    By the span alone, a long fault would set its own scale. By the training part alone, any drift would be one.
    """
    median, _, calm = training
    _, mean, spread = training if span is None else span
    unit = np.sqrt(spread * (calm + tuned.spread_floor * spread)) + _ROUNDING * (mean + _SMALLEST_MEAN**0.5)
    # What is usual in training stays under the knee, even where a fault has made it rare in the span.
    z = (np.sqrt(distances) - np.maximum(mean + tuned.centre * (median - mean), median - unit)) / unit
    return np.maximum(z - tuned.knee, 0) + tuned.below_knee * z


def over_span(distances: np.ndarray, in_training: slice, tuned: Parameters) -> np.ndarray:
    """For distances (..., N) of which some are the training part's."""
    return surprise(distances, baseline_of(distances[..., in_training]), baseline_of(distances), tuned)


def passes(value: float, limit: float) -> float:
    """From 0 to 1, over a seventh of `limit` to either side of it: a gate without a cliff."""
    return float(np.clip(0.5 + 3.5 * (value / limit - 1), 0, 1))
