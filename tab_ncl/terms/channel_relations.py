"""How far each channel is from what the others predict for it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.smoothing import centred_mean
from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.scaling import z_scores

_RIDGE = 0.05
SMOOTHING = 32
_SMALLEST_SPREAD = 0.02  # in training deviations


@dataclass(frozen=True)
class Regression:
    matrix: np.ndarray
    """(D, D): column c turns standardised rows into channel c's residual."""
    baseline: np.ndarray
    """(D, 2): the mean and spread of each channel's misfit."""


class ChannelRelations(Term[Regression]):
    state_type = Regression

    def __init__(self, causal: bool = True) -> None:
        self.causal = causal

    def fit(self, train: Block) -> Regression:
        rows = np.column_stack([train.channel(index) for index in range(train.channels)])
        # Each half is predicted from the other, as new data will be from both.
        first, second = np.array_split(rows, 2)
        residuals = np.concatenate([first @ regression(second), second @ regression(first)])
        baseline = [(sizes.mean(), sizes.std() + _SMALLEST_SPREAD) for sizes in map(misfit, residuals.T)]
        return Regression(regression(rows), np.array(baseline))

    def score(self, state: Regression, block: Block) -> Iterator[np.ndarray]:
        standardised = np.empty((block.channels, len(block)), dtype=np.float32)
        for index, row in enumerate(standardised):
            row[:] = block.channel(index, self.causal)
        residuals = state.matrix.T.astype(np.float32) @ standardised
        del standardised
        for residual, baseline in zip(residuals, state.baseline, strict=True):
            yield z_scores(misfit(residual), baseline if self.causal else None)

    def reach(self, state: Regression) -> Reach | None:
        return Reach(SMOOTHING // 2, SMOOTHING // 2) if self.causal else None


def regression(rows: np.ndarray) -> np.ndarray:
    precision = np.linalg.inv(rows.T @ rows / len(rows) + _RIDGE * np.eye(rows.shape[1]))
    return precision / precision.diagonal()


def misfit(residual: np.ndarray) -> np.ndarray:
    return centred_mean(np.abs(residual), SMOOTHING)
