"""Faults that last, and so match themselves wherever windows are compared with the span."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import grey_closing, grey_opening, uniform_filter1d

from tab_ncl.detectors.block import Block
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.signal.relations import held_out_residuals
from tab_ncl.signal.scaling import ramp, z_scores

_FOLDS = 4
_SAMPLE = 20_000  # rows that are enough for an autoregression
_ROWS_AT_ONCE = 4096


def distant_level(x: np.ndarray, given: Parameters) -> np.ndarray:
    """How clearly a sensor stays further from its median than most of the span does."""
    distances = np.sqrt(np.abs(uniform_filter1d(np.abs(x - np.median(x)), given.level_smoothing)))
    return np.maximum(grey_opening(z_scores(distances, None), given.level_rows) - given.clear_level, 0)


def between_flare_ups(scores: np.ndarray, given: Parameters) -> np.ndarray:
    """What would lift each dip between two nearby peaks to the lower of them, since they are one episode."""
    return grey_closing(scores, given.episode_rows) - scores


def lasting_faults(train: Block, span: Block, given: Parameters) -> np.ndarray:
    """The logarithm of how far a forecast of all sensors from their past keeps missing by more than in training.

    Silent unless the misses in training are as steady as a plant's. A server's change with its load, and are no fault.
    """
    silent = np.zeros(len(span))
    if len(train) < given.lasting_rows:
        return silent
    # Many sensors get fewer lags, which keeps the regression small.
    lags = int(np.clip(given.widest_autoregression // train.channels, 1, given.lasting_lags))
    normal = train.rows(-min(len(train), _SAMPLE)).table()
    past = np.vstack([inputs for inputs, _ in _lagged(normal, lags)])
    folds, penalty = np.arange(len(normal)) * _FOLDS // len(normal), given.lasting_ridge * len(normal)
    misses = held_out_residuals(past, normal, folds, penalty * (1 - 1 / _FOLDS))
    precision = np.linalg.inv(misses.T @ misses / len(misses) + given.lasting_ridge * np.eye(train.channels))

    def length(residuals: np.ndarray) -> np.ndarray:
        return np.sqrt(np.mean(residuals @ precision * residuals, 1))

    middle, high = np.quantile(length(misses), [0.5, given.usual_miss])
    if not (weight := ramp(high / (middle + given.smallest_miss), *given.steady_misses)):
        return silent
    slopes = np.linalg.solve(past.T @ past + penalty * np.eye(past.shape[1]), past.T @ normal)
    scored = np.concatenate([length(rows - inputs @ slopes) for inputs, rows in _lagged(span.table(np.float32), lags)])
    usual, now = (uniform_filter1d(x, given.lasting_smoothing) + given.lasting_floor for x in (length(misses), scored))
    excess = np.log(np.maximum(now / np.quantile(usual, given.usual_miss), 1))
    return weight * grey_opening(excess, given.lasting_rows)


def _lagged(table: np.ndarray, lags: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A few rows at a time: what came before each, with a constant, and the rows."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(table)))
        past = table[np.maximum(rows[:, None] - np.arange(1, lags + 1), 0)].reshape(len(rows), -1)
        yield np.column_stack([past, np.ones(len(rows))]), table[rows]
