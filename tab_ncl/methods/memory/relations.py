"""How far each channel is from what the others predict for it, as a z-score."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.detectors.terms import Term
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.signal.relations import MISFIT_ROWS, cross_fitted, misfit, regression
from tab_ncl.signal.scaling import z_scores


@dataclass(frozen=True)
class Regression:
    matrix: np.ndarray
    baseline: np.ndarray
    """(D, 2): the mean and spread of each channel's misfit."""


class Relations(Term[Regression]):
    state_type = Regression

    def __init__(self, given: Parameters) -> None:
        self.given, self.causal = given, given.scaling == "fit"

    def fit(self, train: Block) -> Regression:
        rows = train.table()
        misfits = map(misfit, cross_fitted(rows, folds=2).T)
        baseline = [(sizes.mean(), sizes.std() + self.given.smallest_misfit_spread) for sizes in misfits]
        return Regression(regression(rows), np.array(baseline))

    def score(self, state: Regression, block: Block) -> Iterator[np.ndarray]:
        residuals = state.matrix.T.astype(np.float32) @ block.table(np.float32, self.causal).T
        for residual, baseline in zip(residuals, state.baseline, strict=True):
            yield z_scores(misfit(residual), baseline if self.causal else None)

    def reach(self, state: Regression) -> Reach | None:
        return Reach(MISFIT_ROWS // 2, MISFIT_ROWS // 2) if self.causal else None
