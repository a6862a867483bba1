"""How far a channel is from what the others predict, with any slow wandering taken out first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.signal.levels import resolution, wanders
from tab_ncl.signal.relations import MISFIT_ROWS, cross_fitted, misfit, regression

_FOLDS = 4


@dataclass(frozen=True)
class Regression:
    detrend: bool
    units: np.ndarray
    matrix: np.ndarray
    related: np.ndarray
    """Whether the others say anything about each channel."""
    floors: np.ndarray


class Relations(SizedTerm[Regression]):
    state_type = Regression
    width = MISFIT_ROWS

    def fit(self, train: Block) -> Regression:
        detrend, grids = any(map(wanders, train.each_channel())), np.array([*map(resolution, train.each_channel())])
        rows = _rows(train, detrend)
        rows /= (units := rows.std(0) + grids)
        related = cross_fitted(rows, _FOLDS).std(0) < self.given.related * rows.std(0)
        floors = np.maximum(grids / units / 2, self.given.smallest_misfit)
        return Regression(detrend, units, regression(rows), related, floors)

    def score(self, state: Regression, block: Block) -> Iterator[np.ndarray]:
        return _sizes(_rows(block, state.detrend) / state.units @ state.matrix, state)

    def normal_sizes(self, state: Regression, train: Block) -> Iterator[np.ndarray]:
        return _sizes(cross_fitted(_rows(train, state.detrend) / state.units, _FOLDS), state)

    def floor(self, state: Regression, channel: int) -> float:
        return state.floors[channel]

    def reach(self, state: Regression) -> Reach:
        return Reach(2 * MISFIT_ROWS, MISFIT_ROWS // 2)


def _rows(block: Block, detrend: bool) -> np.ndarray:
    rows = block.table()
    return rows - pd.DataFrame(rows).rolling(MISFIT_ROWS, min_periods=1).mean().to_numpy() if detrend else rows


def _sizes(residuals: np.ndarray, state: Regression) -> Iterator[np.ndarray]:
    # The mean of a few rows is too noisy to be judged by a tail of full ones.
    judged = state.related & (len(residuals) >= MISFIT_ROWS)
    return (misfit(residual) * counts for residual, counts in zip(residuals.T, judged, strict=True))
