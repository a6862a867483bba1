"""What shows a fault that leaves each value plausible: a standstill, a wrong shape, and a broken relation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.signal.descriptors import outline, rms
from tab_ncl.signal.levels import wanders
from tab_ncl.signal.neighbours import Reference, projected
from tab_ncl.signal.periods import cycle_of
from tab_ncl.signal.relations import MISFIT_ROWS, cross_fitted, regression
from tab_ncl.signal.windows import described

_OUTLINE_POINTS = 16  # a cycle is averaged down to this many, which takes most of the noise away
_FOLDS = 4  # of the training part, for misfits that are out of sample
_RECURRENCES = 3  # a window is known if it recurs in this many sixteenths of the training part
_SMALLEST_MISFIT = 0.02  # of a channel's deviation; a smaller one is rounding


def standstill(raw: np.ndarray, counted: np.ndarray, last_value: float = np.nan, last_count: float = 0) -> np.ndarray:
    """Return for each row (T,) how many rows running have had its value.

    Args:
        raw: (T,): the values, which are NaN where blank.
        counted: (T,): the rows that add to a run. The others do not break it.
        last_value: The value of the row before these.
        last_count: The result for that row.
    """
    has_moved = raw != np.append(last_value, raw[:-1])
    adds = counted & np.isfinite(raw)
    totals = float(last_count) + np.cumsum(adds)
    total_before_run = np.maximum.accumulate(np.where(has_moved, totals - adds, 0))
    return totals - total_before_run


def _outline(windows: np.ndarray) -> np.ndarray:
    return outline(windows, _OUTLINE_POINTS)


def cycles_of(y: np.ndarray, params: Parameters) -> Reference | None:
    """Return training windows of one period as a reference, or None if `y` (T,) has too few cycles.

    Distances in that reference are shares of a window's usual size.
    """
    length = min(cycle_of(y), params.longest_cycle)
    if not length or params.cycles_in_training * length > len(y):
        return None

    def space_of(outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = outlines.shape[1]
        usual_size = np.median(rms(outlines)) * points**0.5 + 1e-9
        return outlines.mean(0), np.eye(points) / usual_size

    return Reference.sampled(y, length, params.reference, _outline, space_of)


def wrong_shape(cycles: Reference, y: np.ndarray, rows: int, ends_in_training: np.ndarray | None) -> np.ndarray:
    """Return how far the window that ends on each of the last `rows` of `y` is from the training windows.

    A window that is incomplete, or holds a NaN, gets 0. If the rows may be training rows, `ends_in_training` says where
    each window ends among those, so that it does not match itself.
    """
    ends = np.arange(len(y) - rows, len(y)) + 1
    found = np.zeros(rows)
    whole = ends >= cycles.length
    if whole.any():
        own = None if ends_in_training is None else ends_in_training[whole]
        queries = projected(described(np.nan_to_num(y), cycles.length, ends[whole], _outline), cycles.space)
        found[whole] = cycles.best_of_groups(queries, own)[:_RECURRENCES].mean(0)
    has_gap = pd.Series(np.isnan(y)).rolling(cycles.length, min_periods=1).max()[-rows:] > 0
    return np.where(has_gap, 0, found)


@dataclass(frozen=True)
class Relations:
    """Each channel as the others predict it.

    Attributes:
        detrend: Whether a moving mean is taken away first, because some channel's level wanders.
        centres: (D,): each channel's mean after that.
        units: (D,): each channel's deviation after that.
        matrix: (D, D): turns standardised rows into each channel's misfit, in deviations of its held-out misfits.
        related: (D,): whether the others say anything about each channel.
    """

    detrend: bool
    centres: np.ndarray
    units: np.ndarray
    matrix: np.ndarray
    related: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, resolutions: np.ndarray, params: Parameters) -> "tuple[Relations, np.ndarray]":
        """Fit the regression. Return it with the misfits (T, D) that new rows like these would have."""
        detrend = any(map(wanders, values.T))
        rows = _detrended(values, detrend)
        centres = rows.mean(0)
        units = rows.std(0) + resolutions
        rows = (rows - centres) / units
        misfits = cross_fitted(rows, _FOLDS)
        spreads = np.maximum(misfits.std(0), np.maximum(resolutions / units / 2, _SMALLEST_MISFIT))
        related = misfits.std(0) < params.related * rows.std(0)
        return cls(detrend, centres, units, regression(rows) / spreads, related), misfits / spreads

    def misfits(self, values: np.ndarray) -> np.ndarray:
        """Return how far each cell of `values` (T, D) is from what the other channels predict, with its sign."""
        standardised = (_detrended(values, self.detrend) - self.centres) / self.units
        return np.clip(standardised, -1e6, 1e6) @ self.matrix


def _detrended(values: np.ndarray, detrend: bool) -> np.ndarray:
    if not detrend:
        return values
    return values - pd.DataFrame(values).rolling(MISFIT_ROWS, min_periods=1).mean().to_numpy()
