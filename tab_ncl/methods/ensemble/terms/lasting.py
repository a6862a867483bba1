"""Faults that last, and so match themselves wherever windows are compared with the span."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import grey_closing, grey_opening, uniform_filter1d

from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.evidence import TermSum
from tab_ncl.methods.ensemble.terms.base import SMALLEST_RESIDUAL, USUAL_QUANTILE, SpanTerm
from tab_ncl.signal.relations import held_out_residuals
from tab_ncl.signal.scaling import ramp, z_scores

FEWEST_SENSORS = 3  # that make a plant, whose sensors can be forecast together
ROWS_AT_ONCE = 4096  # which bounds the memory that lagged rows take


class Level(SpanTerm):
    """For a sensor that stays further from its median than most of the span does. On a waveform it is silent."""

    name = "level"
    weight = 2.0
    smoothing = 5
    fewest_rows = 33
    clear_level = 2  # the z-score beyond which a level counts

    def score(self, sensors: list[Sensor], others: np.ndarray, evidence: TermSum) -> np.ndarray:
        total = np.zeros(len(others))
        for sensor in sensors:
            if sensor.waviness < 1:
                own = (1 - sensor.waviness) * self._distant_level(sensor.x)
                evidence.attribute(sensor.channel, self.weight * own)
                total += own
        return total / len(sensors)

    def _distant_level(self, x: np.ndarray) -> np.ndarray:
        distances = np.sqrt(np.abs(uniform_filter1d(np.abs(x - np.median(x)), self.smoothing)))
        held = grey_opening(z_scores(distances, None), self.fewest_rows)
        return np.maximum(held - self.clear_level, 0)


class Episodes(SpanTerm):
    """For the calm between two nearby flare-ups of a plant, which are one episode. It needs three sensors."""

    name = "episodes"
    weight = 0.5
    longest_calm = 97

    def score(self, sensors: list[Sensor], others: np.ndarray, evidence: TermSum) -> np.ndarray | None:
        if len(sensors) < FEWEST_SENSORS:
            return None
        return grey_closing(others, self.longest_calm) - others


class Lasting(SpanTerm):
    """For a plant whose sensors keep missing their joint forecast by more than in training. It needs three sensors.

    It is silent unless the residuals in training are steady. A server's change with its load, and are no fault.
    """

    name = "lasting"
    weight = 6.0
    fewest_rows = 128  # a shorter fault is left to the other terms
    most_lags = 8
    most_inputs = 512  # many sensors get fewer lags, which keeps the regression small
    training_rows = 20_000  # enough for an autoregression
    folds = 4
    ridge = 0.05  # for each row, and on the residuals' covariance
    steadiness = (4, 2.5)  # the residuals' usual limit over their median; servers have 4.5 and more
    smoothing = 32
    floor = 0.1  # so that residuals that were nil in training are not magnified

    def score(self, sensors: list[Sensor], others: np.ndarray, evidence: TermSum) -> np.ndarray | None:
        if len(sensors) < FEWEST_SENSORS:
            return None
        train = np.column_stack([sensor.train[-self.training_rows :] for sensor in sensors])
        if len(train) < self.fewest_rows:
            return np.zeros(len(others))
        lags = int(np.clip(self.most_inputs // len(sensors), 1, self.most_lags))
        past = np.vstack([inputs for inputs, _ in _lagged(train, lags)])
        penalty = self.ridge * len(train)
        folds = np.arange(len(train)) * self.folds // len(train)
        residuals = held_out_residuals(past, train, folds, penalty * (1 - 1 / self.folds))
        precision = np.linalg.inv(residuals.T @ residuals / len(train) + self.ridge * np.eye(len(sensors)))
        in_training = _mahalanobis(residuals, precision)
        median, limit = np.quantile(in_training, [0.5, USUAL_QUANTILE])
        confidence = ramp(limit / (median + SMALLEST_RESIDUAL), *self.steadiness)
        if not confidence:
            return np.zeros(len(others))
        slopes = np.linalg.solve(past.T @ past + penalty * np.eye(past.shape[1]), past.T @ train)
        span = np.column_stack([sensor.x.astype(np.float32) for sensor in sensors])
        in_span = [_mahalanobis(rows - inputs @ slopes, precision) for inputs, rows in _lagged(span, lags)]
        return confidence * self._held_excess(np.concatenate(in_span), in_training)

    def _held_excess(self, in_span: np.ndarray, in_training: np.ndarray) -> np.ndarray:
        """Return the logarithm of how far the smoothed residuals stay above their usual limit in training."""
        limit = np.quantile(uniform_filter1d(in_training, self.smoothing) + self.floor, USUAL_QUANTILE)
        smoothed = uniform_filter1d(in_span, self.smoothing) + self.floor
        return grey_opening(np.log(np.maximum(smoothed / limit, 1)), self.fewest_rows)


def _mahalanobis(residuals: np.ndarray, precision: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(residuals @ precision * residuals, 1))


def _lagged(table: np.ndarray, lags: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a few rows of (T, D) at a time: the inputs (the rows before each, and a constant), and the rows."""
    for start in range(0, len(table), ROWS_AT_ONCE):
        rows = np.arange(start, min(start + ROWS_AT_ONCE, len(table)))
        past = table[np.maximum(rows[:, None] - np.arange(1, lags + 1), 0)].reshape(len(rows), -1)
        yield np.column_stack([past, np.ones(len(rows))]), table[rows]
