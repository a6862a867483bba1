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

_OUTLINE_POINTS, _FOLDS = 16, 4
_RECURRENCES = 3  # a window is known if it recurs in this many sixteenths of the training part
_SMALLEST_MISFIT = 0.02  # of a channel's deviation; a smaller one is rounding


def standstill(raw: np.ndarray, counted: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Return how many `counted` rows have had the latest value.

    `before` has the value and the count of the row before.
    """
    moved = raw != np.append(before[0], raw[:-1])
    totals = before[1] + np.cumsum(counted & np.isfinite(raw))
    return totals - np.maximum.accumulate(np.where(moved, totals - counted * np.isfinite(raw), 0))


def _outline(windows: np.ndarray) -> np.ndarray:
    return outline(windows, _OUTLINE_POINTS)


def cycles_of(y: np.ndarray, params: Parameters) -> Reference | None:
    """Return training windows of one period, if the series has one.

    Distances between them are shares of a window's usual size.
    """
    length = min(cycle_of(y), params.longest_cycle)
    if not length or params.cycles_in_training * length > len(y):
        return None

    def space_of(outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return outlines.mean(0), np.eye(outlines.shape[1]) / (
            np.median(rms(outlines)) * outlines.shape[1] ** 0.5 + 1e-9
        )

    return Reference.sampled(y, length, params.reference, _outline, space_of)


def wrong_shape(cycles: Reference, y: np.ndarray, rows: int, ends_in_training: np.ndarray | None) -> np.ndarray:
    """Return how far the window that ends on each of the last `rows` of `y` is from the training windows."""
    ends = np.arange(len(y) - rows, len(y)) + 1
    found = np.zeros(rows)
    whole = ends >= cycles.length
    if whole.any():
        own = None if ends_in_training is None else ends_in_training[whole]
        queries = projected(described(np.nan_to_num(y), cycles.length, ends[whole], _outline), cycles.space)
        found[whole] = cycles.best_of_groups(queries, own)[:_RECURRENCES].mean(0)
    return np.where(pd.Series(np.isnan(y)).rolling(cycles.length, 1).max()[-rows:] > 0, 0, found)


@dataclass(frozen=True)
class Relations:
    """Each channel as the others predict it, with any slow wandering taken out first."""

    detrend: bool
    centres: np.ndarray
    units: np.ndarray
    matrix: np.ndarray
    related: np.ndarray
    """Whether the others say anything about each channel."""

    @classmethod
    def of(cls, values: np.ndarray, grids: np.ndarray, params: Parameters) -> "tuple[Relations, np.ndarray]":
        """Fit the regression. Return it with the misfits (T, D) that new rows like these would have."""
        detrend = any(map(wanders, values.T))
        rows = _detrended(values, detrend)
        centres = rows.mean(0)
        units = rows.std(0) + grids
        rows = (rows - centres) / units
        misfits = cross_fitted(rows, _FOLDS)
        spreads = np.maximum(misfits.std(0), np.maximum(grids / units / 2, _SMALLEST_MISFIT))
        related = misfits.std(0) < params.related * rows.std(0)
        return cls(detrend, centres, units, regression(rows) / spreads, related), misfits / spreads

    def misfits(self, values: np.ndarray) -> np.ndarray:
        return np.clip((_detrended(values, self.detrend) - self.centres) / self.units, -1e6, 1e6) @ self.matrix


def _detrended(values: np.ndarray, detrend: bool) -> np.ndarray:
    return values - pd.DataFrame(values).rolling(MISFIT_ROWS, min_periods=1).mean().to_numpy() if detrend else values
