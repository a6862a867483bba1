"""From scores to flags that hug a fault.

A detector that compares windows also raises the scores of a fault's neighbours. Of the rows above the threshold,
these steps keep those of the fault itself:

1. Spikes are flagged, replaced by the local median, and the series is scored again.
2. Of each remaining peak, the rows above half of its height are its core.
3. If a core differs from the most similar training stretch in a few rows alone, only those rows are flagged.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.method import Scores
from tab_ncl.detectors.rows import Rows
from tab_ncl.signal.events import runs
from tab_ncl.signal.neighbours import closest_stretch
from tab_ncl.signal.residuals import MEDIAN_ROWS, local_median
from tab_ncl.signal.scaling import robust_deviation

SPIKE_SIZE = 1.5  # times the furthest that all but one training row in a thousand lies from its neighbours' median
CORE_HEIGHT = 0.5  # of the nearby peak over the threshold: the half-width of a smeared fault is its own width
SHORTEST_SMEAR = 16  # rows; a shorter core already locates its fault
LONGEST_SMEAR = 256  # rows; a longer one is a long fault, and has no good match in training
CLEAR_RESIDUAL = 4  # robust deviations of the residuals, which noise seldom reaches
CONCENTRATION = 0.6  # the share of the squared residuals that the clear ones must hold
SEARCHED_ROWS = 20_000  # of the training part, which bounds the cost of each event


def extra_delay(fit: Fit) -> int:
    """Return how many more rows a flag must wait for than its score."""
    radius = fit.method.score_radius(fit.state)
    if not radius:
        return 0
    return 2 * radius + MEDIAN_ROWS + min(radius, LONGEST_SMEAR)


def flags_of(fit: Fit, rows: Rows, scores: Scores, threshold: float) -> np.ndarray:
    """Return whether each of the rows (T,) is flagged."""
    is_above = scores.total > threshold
    radius = fit.method.score_radius(fit.state)
    if not radius or not is_above.any():
        return is_above | scores.forced_flags
    normal = fit.training.values if len(fit.training) else rows.values
    medians = local_median(rows.values)
    largest_usual = np.quantile(np.abs(normal - local_median(normal)), 0.999, axis=0)
    is_spike = np.abs(rows.values - medians) > SPIKE_SIZE * largest_usual
    imputed = rows
    remaining = scores.total
    if is_spike.any():
        imputed = replace(rows, values=np.where(is_spike, medians, rows.values))
        remaining = fit.score(imputed).total
    cores = is_above & _cores(remaining - threshold, radius, scores.forced_flags)
    located = _narrowed(cores, imputed.values, normal[-SEARCHED_ROWS:], min(radius, LONGEST_SMEAR))
    return located | (is_above & is_spike.any(1)) | scores.forced_flags


def _cores(excess: np.ndarray, radius: int, forced_flags: np.ndarray | bool) -> np.ndarray:
    """Return whether each row is near a peak of `excess`, the scores less the threshold, or deep in a long fault."""
    peak = maximum_filter1d(excess, 2 * radius + 1, mode="nearest")
    is_deep_inside = minimum_filter1d(excess, 2 * radius + 1, mode="nearest") > 0
    # A long fault is highest at its edges, so there the plateau beyond the radius counts in place of the peak.
    # A fault that is flagged already needs no such help, which would widen its edges.
    shift = 3 * radius // 2
    lowest = minimum_filter1d(np.where(forced_flags, 0, excess), radius | 1, mode="nearest")
    lowest = np.pad(lowest, shift)
    plateau = np.maximum(lowest[: -2 * shift], lowest[2 * shift :])
    height = np.where(plateau > 0, plateau, peak)
    return is_deep_inside | (excess > np.maximum(CORE_HEIGHT * height, 0))


def _narrowed(cores: np.ndarray, values: np.ndarray, train: np.ndarray, longest: int) -> np.ndarray:
    """Cut each short core down to the rows from its first clear residual to its last, if it has any."""
    flags = cores.copy()
    for start, end in zip(*runs(cores), strict=True):
        if not SHORTEST_SMEAR <= end - start <= min(longest, len(train) // 2):
            continue
        is_clear = np.zeros(end - start, bool)
        for stretch, normal in zip(values[start:end].T, train.T, strict=True):
            is_clear |= _clear_residuals(stretch - closest_stretch(stretch, normal))
        if is_clear.any():
            clear_rows = start + np.flatnonzero(is_clear)
            flags[start : clear_rows[0]] = False
            flags[clear_rows[-1] + 1 : end] = False
    return flags


def _clear_residuals(residuals: np.ndarray) -> np.ndarray:
    """Return which residuals stand out. None do if the misfit is spread over the whole stretch."""
    is_clear = np.abs(residuals - np.median(residuals)) > CLEAR_RESIDUAL * robust_deviation(residuals)
    squares = residuals**2
    return is_clear & (squares[is_clear].sum() > CONCENTRATION * squares.sum())
