"""From scores to flags that hug a fault, although a method of windows spreads its score far around it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.method import Scores
from tab_ncl.detectors.rows import Rows
from tab_ncl.signal.residuals import MEDIAN_ROWS, local_median

_SHARP = 1.5  # times the furthest that all but one training row in a thousand lies from its neighbours' median
_CORE = 0.5  # of the nearby peak's height over the threshold: the half-width of a smeared fault is its own width


def extra_delay(fit: Fit) -> int:
    """How many more rows a flag must wait for than its score."""
    return (spill := fit.method.spill(fit.state)) and 2 * spill + MEDIAN_ROWS


def flags_of(fit: Fit, rows: Rows, scores: Scores, threshold: float) -> np.ndarray:
    return _hugging(fit, rows, scores.total, threshold, scores.blatant) | scores.blatant


def _hugging(fit: Fit, rows: Rows, scores: np.ndarray, threshold: float, flagged: np.ndarray | bool) -> np.ndarray:
    """Of the rows above the threshold: any spikes, and the core of what is still above it once those are mended."""
    above, spill = scores > threshold, fit.method.spill(fit.state)
    if not (spill and above.any()):
        return above
    normal, medians = fit.training.values if len(fit.training) else rows.values, local_median(rows.values)
    sharp = np.abs(rows.values - medians) > _SHARP * np.quantile(np.abs(normal - local_median(normal)), 0.999, axis=0)
    if sharp.any():
        scores = fit.score(replace(rows, values=np.where(sharp, medians, rows.values))).total
    excess = scores - threshold
    peak, floor = (each(excess, 2 * spill + 1, mode="nearest") for each in (maximum_filter1d, minimum_filter1d))
    # A long fault is highest at its edges, so there the plateau that lies beyond the spill counts in place of the peak.
    # One that is flagged already needs no such help, which would widen its edges.
    lowest = np.pad(minimum_filter1d(np.where(flagged, 0, excess), spill | 1, mode="nearest"), shift := 3 * spill // 2)
    plateau = np.maximum(lowest[: -2 * shift], lowest[2 * shift :])
    core = excess > np.maximum(_CORE * np.where(plateau > 0, plateau, peak), 0)
    return above & (sharp.any(1) | core | (floor > 0))
