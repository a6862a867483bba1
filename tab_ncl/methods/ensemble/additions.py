"""The terms that only a span has. Each is silent on most series, and is added to the z-scored sum in its own units."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d, grey_opening, uniform_filter1d

from tab_ncl.detectors.block import Block
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.signal.levels import drifts
from tab_ncl.signal.scaling import ramp, z_scores

_FOLDS = 4
_SAMPLE = 20_000  # rows that are enough for a gate, or for an autoregression
_ROWS_AT_ONCE = 4096


def bursts(x: np.ndarray, given: Parameters) -> np.ndarray:
    """The z-scored size of departures from the local level, beside their local size. Silent where they have a shape."""
    if len(x) < 2 * given.burst_context or not (weight := _noisiness(_departures(x[:_SAMPLE], given), given)):
        return np.zeros(len(x))
    sizes = np.abs(_departures(x, given))
    usual = uniform_filter1d(np.minimum(sizes, np.quantile(sizes, given.usual_miss)), given.burst_context)
    relative = sizes / (usual + given.burst_floor * sizes.mean())
    return weight * z_scores(np.sqrt(gaussian_filter1d(relative**2, given.burst_width)), None)


def _departures(x: np.ndarray, given: Parameters) -> np.ndarray:
    return x - pd.Series(x).rolling(given.burst_level, center=True, min_periods=1).median().to_numpy()


def _noisiness(departures: np.ndarray, given: Parameters) -> float:
    """1 if the departures are neither smooth nor periodic, as a server's are."""
    covariance = np.fft.irfft(np.abs(np.fft.rfft(departures - departures.mean(), 2 * len(departures))) ** 2)
    if covariance[0] == 0:
        return 0
    smoothness, rhythm = covariance[1], covariance[slice(*given.rhythm_lags)].max()
    return ramp(smoothness / covariance[0], *given.burst_smoothness) * ramp(rhythm / covariance[0], *given.burst_rhythm)


def lasting_faults(train: Block, span: Block, given: Parameters) -> np.ndarray:
    """The logarithm of how far a forecast of all sensors from their past keeps missing by more than in training."""
    if len(train) < given.lasting_rows:
        return np.zeros(len(span))
    # Many sensors get fewer lags, which keeps the regression small.
    lags = int(np.clip(given.widest_autoregression // train.channels, 1, given.lasting_lags))
    normal = train.rows(-min(len(train), _SAMPLE)).table()
    past = np.vstack([inputs for inputs, _ in _lagged(normal, lags)])
    folds = np.array_split(np.arange(len(normal)), _FOLDS)
    grams = np.array(
        [past[rows].T @ past[rows] + given.lasting_ridge * len(rows) * np.eye(len(past.T)) for rows in folds]
    )
    products = np.array([past[rows].T @ normal[rows] for rows in folds])
    held_out = np.linalg.solve(grams.sum(0) - grams, products.sum(0) - products)
    misses = np.vstack([normal[rows] - past[rows] @ slopes for rows, slopes in zip(folds, held_out, strict=True)])
    precision = np.linalg.inv(misses.T @ misses / len(misses) + given.lasting_ridge * np.eye(train.channels))

    def length(residuals: np.ndarray) -> np.ndarray:
        return np.sqrt(np.mean(residuals @ precision * residuals, 1))

    slopes = np.linalg.solve(grams.sum(0), products.sum(0))
    scored = np.concatenate([length(rows - inputs @ slopes) for inputs, rows in _lagged(span.table(np.float32), lags)])
    usual, now = (uniform_filter1d(x, given.lasting_smoothing) + given.lasting_floor for x in (length(misses), scored))
    return grey_opening(np.log(np.maximum(now / np.quantile(usual, given.usual_miss), 1)), given.lasting_rows)


def _lagged(table: np.ndarray, lags: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A few rows at a time: what came before each, with a constant, and the rows."""
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(table)))
        past = table[np.maximum(rows[:, None] - np.arange(1, lags + 1), 0)].reshape(len(rows), -1)
        yield np.column_stack([past, np.ones(len(rows))]), table[rows]


def beyond_training(train: Block, span: Block, given: Parameters) -> np.ndarray:
    """How many training deviations the furthest sensor keeps outside its range in training."""
    furthest = np.zeros(len(span))
    for normal, x in zip(train.each_channel(), span.each_channel(), strict=True):
        if not drifts(normal):
            outside = np.maximum(np.maximum(x - normal.max(), normal.min() - x), 0)
            furthest = np.maximum(furthest, uniform_filter1d(outside, given.lasting_smoothing))
    return furthest


def remoteness(scores: np.ndarray, distances: np.ndarray, given: Parameters) -> np.ndarray:
    """What z-scores lose: how much of the span is far from the training part, and how far.

    The largest distance goes to the highest score, and so on down, so the order of the scores stays as it is.
    """
    far = np.sort(distances[distances > given.usual_distance])
    if not len(far):
        return np.zeros(len(scores))
    highest = np.sort(np.partition(scores, -len(far))[-len(far) :])
    return np.append(0, np.log(far / given.usual_distance))[np.searchsorted(highest, scores, "right")]
