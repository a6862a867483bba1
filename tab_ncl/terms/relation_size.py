"""How far a channel is from what the others predict, with any slow wandering taken out first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.channel_relations import SMOOTHING, misfit, regression
from tab_ncl.terms.scaling import resolution, wanders
from tab_ncl.terms.sized import SizedTerm

_RELATED = 0.5


@dataclass(frozen=True)
class Relations:
    detrend: bool
    units: np.ndarray
    matrix: np.ndarray
    related: np.ndarray
    """Whether the others say anything about each channel."""
    floors: np.ndarray


def _rows(block: Block, detrend: bool) -> np.ndarray:
    rows = np.column_stack([block.channel(index) for index in range(block.channels)])
    return rows - pd.DataFrame(rows).rolling(SMOOTHING, min_periods=1).mean().to_numpy() if detrend else rows


class RelationSize(SizedTerm[Relations]):
    state_type = Relations
    width = SMOOTHING

    def fit(self, train: Block) -> Relations:
        detrend = any(wanders(train.channel(index)) for index in range(train.channels))
        rows, grids = (
            _rows(train, detrend),
            np.array([resolution(train.channel(index)) for index in range(train.channels)]),
        )
        units = rows.std(0) + grids
        related = _cross_fitted(rows / units).std(0) < _RELATED * (rows / units).std(0)
        return Relations(detrend, units, regression(rows / units), related, np.maximum(grids / units / 2, 0.02))

    def score(self, state: Relations, block: Block) -> Iterator[np.ndarray]:
        return _sizes(_rows(block, state.detrend) / state.units @ state.matrix, state)

    def normal_sizes(self, state: Relations, train: Block) -> Iterator[np.ndarray]:
        return _sizes(_cross_fitted(_rows(train, state.detrend) / state.units), state)

    def floor(self, state: Relations, channel: int) -> float:
        return state.floors[channel]

    def reach(self, state: Relations) -> Reach:
        return Reach(2 * SMOOTHING, SMOOTHING // 2)


def _cross_fitted(rows: np.ndarray) -> np.ndarray:
    """Residuals, each quarter's by a regression on the other three."""
    quarters = np.array_split(np.arange(len(rows)), 4)
    return np.concatenate([rows[quarter] @ regression(np.delete(rows, quarter, 0)) for quarter in quarters])


def _sizes(residuals: np.ndarray, state: Relations) -> Iterator[np.ndarray]:
    # The mean of a few rows is too noisy to be judged by a tail of full ones.
    whole = len(residuals) >= SMOOTHING
    return (
        misfit(residual) * (related and whole) for residual, related in zip(residuals.T, state.related, strict=True)
    )
