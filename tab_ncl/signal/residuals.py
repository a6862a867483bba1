"""How far each point is from what its neighbours, or the same phase of other cycles, would have it be."""

import numpy as np
import pandas as pd

from tab_ncl.signal.windows import scattered

MEDIAN_ROWS = 7  # whose median survives three odd rows
SIDE = 8  # neighbours each way
CYCLES = 3  # each way; their median survives one odd cycle
LOCAL_LEVEL = 31  # rows; a departure that lasts half as long is a level, and no spike
_SAMPLE = 8000  # rows that a filter is fitted on; more change it little
_REWEIGHTINGS = 3  # likewise
_OUTLYING = 3  # times the median residual; a row beyond that weighs less in the next fit


def fit_neighbours(x: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Fit a robust regression of each point of `x` (T,) on its neighbours, `side` of them each way.

    Return it as a filter (2 side + 1,) whose output is the residual. The taps sum to 0, so the level does not matter.
    A series that is too short for the fit gets the mean of the two nearest points.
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
        weights = 1 / np.maximum(residuals / (_OUTLYING * np.median(residuals) + 1e-9), 1) ** 2
    coefficients = slopes + (1 - slopes.sum()) / (2 * side)  # with the neighbours' mean put back in
    return np.insert(-coefficients, side, 1)


def from_neighbours(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Return the size (T,) of each row's residual, by a filter from `fit_neighbours`.

    Near the ends, one side's neighbours are missing. There the series is both mirrored and continued, and the smaller
    residual counts.
    """
    side = len(taps) // 2
    mirrored = np.pad(x, side, "reflect", reflect_type="even")
    continued = np.pad(x, side, "reflect", reflect_type="odd")
    errors = np.abs(np.correlate(mirrored, taps))
    errors[:side] = np.minimum(errors[:side], np.abs(np.correlate(continued[: 3 * side], taps)))
    errors[-side:] = np.minimum(errors[-side:], np.abs(np.correlate(continued[-3 * side :], taps)))
    return errors


def local_median(x: np.ndarray) -> np.ndarray:
    """Return the median of each row of (T,) or (T, D) and its nearest neighbours."""
    widths = [(0, 0)] * x.ndim
    widths[0] = (MEDIAN_ROWS // 2, MEDIAN_ROWS // 2)  # only time is padded
    padded = np.pad(x, widths, "reflect")
    shifted = [padded[offset : offset + len(x)] for offset in range(MEDIAN_ROWS)]
    # Each pass of a bubble sort takes out the largest. For so few rows, that beats a median filter several times over.
    while len(shifted) > MEDIAN_ROWS // 2:
        largest = shifted.pop()
        for place, other in enumerate(shifted):
            shifted[place] = np.minimum(largest, other)
            largest = np.maximum(largest, other)
    return largest


def from_median(x: np.ndarray) -> np.ndarray:
    """Return each row's distance from its `local_median`."""
    return np.abs(x - local_median(x))


def from_local_level(x: np.ndarray, width: int) -> np.ndarray:
    """Return each row's signed departure from the level of the `width` rows around it."""
    return x - pd.Series(x).rolling(width, center=True, min_periods=1).median().to_numpy()


def from_cycles(x: np.ndarray, period: int, causal: bool) -> np.ndarray:
    """Return each row's distance (T,) from the median of its phase in nearby cycles, less any local shift of level.

    If `causal`, only earlier cycles count, and the first few cycles, which have too few, give 0.
    """
    cycles = list(range(-CYCLES, 0))
    if not causal:
        cycles += range(1, CYCLES + 1)
    others = np.empty((len(x), len(cycles)), dtype=np.float32)
    for column, cycle in enumerate(cycles):
        rows = np.arange(len(x)) + cycle * period
        if not causal:  # a cycle beyond either end is replaced by a further one on the other side
            across = (2 * CYCLES + 1) * period
            rows = np.select([rows < 0, rows >= len(x)], [rows + across, rows - across], rows)
        others[:, column] = x.take(rows, mode="clip")
    others.sort(1)
    median = (others[:, len(cycles) // 2] + others[:, (len(cycles) - 1) // 2]) / 2
    departure = x - median
    if causal:
        departure[: CYCLES * period] = 0
    return np.abs(from_local_level(departure, LOCAL_LEVEL))
