"""How far each channel is from what the others predict for it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.signal.scaling import z_scores
from tab_ncl.signal.smoothing import centred_mean

_RIDGE = 0.05  # keeps channels that were copies of each other from magnifying their noise
_SMALLEST_MISFIT_SPREAD = 0.02  # so that channels in exact step do not magnify rounding
MISFIT_ROWS = 32
"""A misfit is averaged over this many rows: a broken relation lasts, and noise does not."""


def regression(rows: np.ndarray) -> np.ndarray:
    """Return a matrix (D, D) whose column c turns standardised rows (T, D) into channel c's residual."""
    precision = np.linalg.inv(rows.T @ rows / len(rows) + _RIDGE * np.eye(rows.shape[1]))
    return precision / precision.diagonal()


def cross_fitted(rows: np.ndarray, folds: int) -> np.ndarray:
    """Return residuals as new rows would have them: each stretch's come from a regression on the other stretches."""
    parts = np.array_split(np.arange(len(rows)), folds)
    return np.concatenate([rows[part] @ regression(np.delete(rows, part, 0)) for part in parts])


def held_out_residuals(inputs: np.ndarray, targets: np.ndarray, folds: np.ndarray, penalty: float) -> np.ndarray:
    """Return each row's residual from a ridge regression on the rows of the other `folds`, whose numbers ascend."""
    parts = [(inputs[folds == fold], targets[folds == fold]) for fold in np.unique(folds)]
    grams = np.array([x.T @ x for x, _ in parts])
    products = np.array([x.T @ y for x, y in parts])
    # The normal equations without one fold are those of all the folds, less that fold's.
    ridge = penalty * np.eye(inputs.shape[1])
    slopes = np.linalg.solve(grams.sum(0) - grams + ridge, products.sum(0) - products)
    return np.concatenate([y - x @ own for (x, y), own in zip(parts, slopes, strict=True)])


def misfit(residual: np.ndarray) -> np.ndarray:
    """Return the moving mean (T,) of the residuals' size."""
    return centred_mean(np.abs(residual), MISFIT_ROWS)


@dataclass(frozen=True)
class Regression:
    """Each channel's regression on all the others.

    Attributes:
        matrix: (D, D): column c turns standardised rows into channel c's residual.
        baseline: (D, 2): the mean and spread of each channel's misfit on held-out training rows.
    """

    matrix: np.ndarray
    baseline: np.ndarray

    @classmethod
    def fit(cls, train: np.ndarray) -> "Regression":
        """Fit standardised rows (T, D)."""
        misfits = [misfit(residual) for residual in cross_fitted(train, folds=2).T]
        baseline = [(sizes.mean(), sizes.std() + _SMALLEST_MISFIT_SPREAD) for sizes in misfits]
        return cls(regression(train), np.array(baseline))

    def misfits(self, rows: np.ndarray, by_training: bool = True) -> Iterator[np.ndarray]:
        """Yield each channel's z-scored misfit (T,), on the scale of training or else of these float32 `rows`."""
        residuals = self.matrix.T.astype(np.float32) @ rows.T
        for residual, baseline in zip(residuals, self.baseline, strict=True):
            yield z_scores(misfit(residual), baseline if by_training else None)
