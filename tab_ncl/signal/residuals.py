"""How far each point is from what its neighbours, or the same phase of other cycles, would have it be."""

import numpy as np
import pandas as pd

from tab_ncl.signal.windows import scattered

MEDIAN_ROWS = 7  # whose median survives three odd rows
SIDE = 8  # neighbours each way
CYCLES = 3  # each way; their median survives one odd cycle
LOCAL_LEVEL = 31  # rows; a departure that lasts half as long is a level, and no spike
_SAMPLE, _REWEIGHTINGS = 8000, 3  # more of either changes the filter little


def fit_neighbours(x: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Return a filter that leaves what a robust regression on `side` points each way cannot explain.

    It ignores the level.
    """
    if len(x) < 12 * side:
        return np.array([-0.5, 1, -0.5])
    starts = scattered(_SAMPLE, len(x) - 2 * side)
    # Time is innermost in memory, so that each step below is one vector operation across the sample.
    neighbours = np.array([x[starts + offset] for offset in range(2 * side + 1) if offset != side])
    level = neighbours.mean(0)
    inputs = neighbours - level
    target = x[starts + side] - level
    weights = np.ones(len(starts))
    for _ in range(_REWEIGHTINGS):
        weighted = inputs * weights
        gram = weighted @ inputs.T
        slopes = np.linalg.solve(gram + (1e-9 * gram.trace() + 1e-12) * np.eye(2 * side), weighted @ target)
        residuals = np.abs(slopes @ inputs - target)
        weights = 1 / np.maximum(residuals / (3 * np.median(residuals) + 1e-9), 1) ** 2
    return np.insert(-(slopes + (1 - slopes.sum()) / (2 * side)), side, 1)


def from_neighbours(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Return the size of each row's error when its neighbours predict it.

    Near the ends, where one side is missing, the smaller of the errors by a mirrored and by a continued series.
    """
    side = len(taps) // 2
    mirrored, continued = (np.pad(x, side, "reflect", reflect_type=kind) for kind in ("even", "odd"))
    errors = np.abs(np.correlate(mirrored, taps))
    for rows, padded in ((slice(side), slice(3 * side)), (slice(-side, None), slice(-3 * side, None))):
        errors[rows] = np.minimum(errors[rows], np.abs(np.correlate(continued[padded], taps)))
    return errors


def local_median(x: np.ndarray) -> np.ndarray:
    """Return the median of each row of (T,) or (T, D) and its nearest neighbours."""
    padded = np.pad(x, [(MEDIAN_ROWS // 2,) * 2] + [(0, 0)] * (x.ndim - 1), "reflect")
    shifted = [padded[offset : offset + len(x)] for offset in range(MEDIAN_ROWS)]
    # Each pass of a bubble sort takes out the largest. For so few rows, that beats a median filter several times over.
    while len(shifted) > MEDIAN_ROWS // 2:
        largest = shifted.pop()
        for place, other in enumerate(shifted):
            shifted[place] = np.minimum(largest, other)
            largest = np.maximum(largest, other)
    return largest


def from_median(x: np.ndarray) -> np.ndarray:
    return np.abs(x - local_median(x))


def from_local_level(x: np.ndarray, width: int) -> np.ndarray:
    """Return each row's signed departure from the level of the `width` rows around it."""
    return x - pd.Series(x).rolling(width, center=True, min_periods=1).median().to_numpy()


def from_cycles(x: np.ndarray, period: int, causal: bool) -> np.ndarray:
    """Return each row's departure from the median of its phase in nearby cycles, less the local level.

    Causally, the first cycles give 0.
    """
    shifts = period * np.array([shift for shift in range(-CYCLES, 0 if causal else CYCLES + 1) if shift])
    others = np.empty((len(x), len(shifts)), dtype=np.float32)
    for column, shift in enumerate(shifts):
        rows = np.arange(len(x)) + shift
        beyond = (2 * CYCLES + 1) * period * ((rows < 0).astype(int) - (rows >= len(x)))
        others[:, column] = x.take(rows if causal else rows + beyond, mode="clip")
    others.sort(1)
    departure = x - (others[:, len(shifts) // 2] + others[:, (len(shifts) - 1) // 2]) / 2
    departure[: CYCLES * period * causal] = 0
    return np.abs(from_local_level(departure, LOCAL_LEVEL))
