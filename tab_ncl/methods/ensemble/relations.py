"""What concerns channels together, and channels that are only on or off."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.rule import baseline_of
from tab_ncl.signal.relations import held_out_residuals
from tab_ncl.signal.smoothing import centred_mean

_SAMPLE, _FOLDS, _WIDEST = 20_000, 4, 256  # rows, stretches and inputs: more change the regression little
_ROWS_AN_INPUT = 10
_PENALTY, _SHRINKAGE = 0.01, 0.05  # for each row, and on the misses' covariance, so that copies magnify no noise


@dataclass(frozen=True)
class Autoregression:
    """Each channel from the last rows of all of them."""

    slopes: np.ndarray
    precision: np.ndarray
    held_out: np.ndarray
    """The misses of the first training rows, each by a regression on other stretches."""
    baseline: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, tuned: Parameters) -> "Autoregression":
        table = table[:_SAMPLE].astype(np.float64)
        rows, channels = table.shape
        lags = int(np.clip(min(_WIDEST, rows // _ROWS_AN_INPUT) // channels, 1, tuned.lags))
        inputs = np.column_stack(
            [*(table[np.maximum(np.arange(rows) - lag, 0)] for lag in range(1, lags + 1)), np.ones(rows)]
        )
        slopes = np.linalg.solve(inputs.T @ inputs + _PENALTY * rows * np.eye(inputs.shape[1]), inputs.T @ table)
        misses = held_out_residuals(inputs, table, np.arange(rows) * _FOLDS // rows, _PENALTY * rows)
        misses[:lags] = 0  # they have no past
        covariance = misses.T @ misses / rows
        precision = np.linalg.inv(covariance + (_SHRINKAGE * covariance.trace() / channels + 1e-4) * np.eye(channels))
        lengths = at_each_width((misses @ precision * misses).mean(1), tuned)
        return cls(slopes, precision, misses.astype(np.float32), baseline_of(lengths))

    @property
    def lags(self) -> int:
        return (len(self.slopes) - 1) // len(self.precision)

    def squares(self, table: np.ndarray, train_start: int | None) -> np.ndarray:
        """(T, D): each channel's part in the squared Mahalanobis length of a row's misses."""
        padded, misses = np.pad(table, ((self.lags, 0), (0, 0)), "edge"), table - self.slopes[-1]
        for lag, slopes in enumerate(np.split(self.slopes[:-1], self.lags), 1):
            misses -= padded[self.lags - lag : -lag] @ slopes
        misses[: self.lags] = 0
        if train_start is not None:
            known = self.held_out[max(-train_start, 0) :][: max(len(misses) - max(train_start, 0), 0)]
            misses[max(train_start, 0) :][: len(known)] = known
        return misses @ self.precision * misses


def at_each_width(squares: np.ndarray, tuned: Parameters) -> np.ndarray:
    """(widths, T): the root of their running mean."""
    return np.sqrt(np.maximum([centred_mean(squares, width) for width in tuned.widths], 0))


def activity(switches: np.ndarray, tuned: Parameters) -> np.ndarray:
    """(2, T, D) for switches (T, D) of 0 and 1: the share of nearby rows in which each is on, and in which it flips."""
    flips = np.abs(np.diff(switches, axis=0, prepend=switches[:1]))
    return uniform_filter1d(np.array([switches, flips], np.float32), tuned.widths[-1], axis=1)
