"""Single rows that are far from their neighbours."""

from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.rows import Reach
from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.terms.base import SMALLEST_RESIDUAL, USUAL_QUANTILE, LiveTerm
from tab_ncl.signal.periods import period_of
from tab_ncl.signal.residuals import (
    CYCLES,
    LOCAL_LEVEL,
    SIDE,
    fit_neighbours,
    from_cycles,
    from_median,
    from_neighbours,
)
from tab_ncl.signal.scaling import ramp

STEADY_PERIOD = 0.4  # the autocorrelation from which other cycles predict a row
LIMIT_SLACK = 0.02  # the share of the residuals' deviation that is added to their limit
BESIDE_CYCLES = 0.25  # the weight of the neighbours' residual beside that of the cycles,
WITHOUT_CYCLES = 0.5  # and by itself
RAREST_POINTS = 15  # a long span has thousands of rows beyond any quantile, so these few highest count again,
RARE_BONUS = 2  # with this weight on what they stand out by


@dataclass(frozen=True)
class PointPredictor:
    """Predicts a row from its neighbours and, if `period` is not 0, from the same phase of nearby cycles.

    Attributes:
        taps: The filter from `fit_neighbours`.
        period: The rows in a cycle, or 0.
        limits: The size that each kind of residual usually stays under.
    """

    taps: np.ndarray
    period: int
    limits: list[float]

    @property
    def reach(self) -> Reach:
        return Reach(CYCLES * self.period + LOCAL_LEVEL + SIDE, LOCAL_LEVEL // 2 + 1)

    def score(self, x: np.ndarray, train_start: int | None) -> np.ndarray:
        return self.excess(_point_residuals(x, self.taps, self.period, causal=True))

    def excess(self, residuals: list[np.ndarray]) -> np.ndarray:
        """Return the logarithm of how many times each row's residuals exceed their limits."""
        logs = [np.log(np.maximum(each / limit, 1)) for each, limit in zip(residuals, self.limits, strict=True)]
        if self.period:
            return logs[1] + BESIDE_CYCLES * logs[0]
        return WITHOUT_CYCLES * logs[0]


class Points(LiveTerm):
    """For a rare row that neither its neighbours nor nearby cycles predict. It is silent on 99% of the rows."""

    name = "points"
    weight = 3.0

    def over_span(self, sensor: Sensor) -> np.ndarray:
        predictor, residuals = _fit_predictor(sensor.x, causal=False)
        excess = predictor.excess(residuals)
        rank = -min(RAREST_POINTS, len(excess))
        return excess + RARE_BONUS * np.maximum(excess - np.partition(excess, rank)[rank], 0)

    def fit(self, train: np.ndarray) -> PointPredictor:
        predictor, _ = _fit_predictor(train, causal=True)
        return predictor


def _fit_predictor(x: np.ndarray, causal: bool) -> tuple[PointPredictor, list[np.ndarray]]:
    """Return the predictor for `x`, and its residuals on `x`."""
    period, autocorrelation = period_of(x)
    has_enough_cycles = not causal or (CYCLES + 2) * period <= len(x)
    # The neighbours already predict a cycle that is shorter than they reach.
    if period < SIDE or autocorrelation <= STEADY_PERIOD or not has_enough_cycles:
        period = 0
    taps = fit_neighbours(x)
    residuals = _point_residuals(x, taps, period, causal)
    limits = [np.quantile(each, USUAL_QUANTILE) + LIMIT_SLACK * each.std() + SMALLEST_RESIDUAL for each in residuals]
    return PointPredictor(taps, period, limits), residuals


def _point_residuals(x: np.ndarray, taps: np.ndarray, period: int, causal: bool) -> list[np.ndarray]:
    """Return the sizes (T,) of the residuals by the neighbours and, with a `period`, by the nearby cycles."""
    # A spike spoils the regression for its neighbours too, but not their median, so the smaller residual counts.
    residuals = [np.minimum(from_neighbours(x, taps), 2 * from_median(x))]
    if period:
        residuals.append(from_cycles(x, period, causal))
    return residuals


@dataclass(frozen=True)
class Spikiness:
    """The term `spikes`, fitted on one sensor.

    Attributes:
        taps: The filter from `fit_neighbours`.
        unit: The size of a residual between the spikes.
        confidence: From 0 to 1: how clearly the series is a quiet one with spikes scattered over it.
    """

    taps: np.ndarray
    unit: float
    confidence: float

    @property
    def reach(self) -> Reach:
        return Reach(SIDE, SIDE)

    def score(self, x: np.ndarray, train_start: int | None) -> np.ndarray:
        if not self.confidence:
            return np.zeros(len(x))
        return self.confidence * np.log1p(_spike_sizes(x, self.taps) / self.unit)


class Spikes(LiveTerm):
    """For spikes that are too many to be rare, and so match each other in any window.

    It is silent unless the series is calm apart from many spikes at random times.
    """

    name = "spikes"
    weight = 6.0

    fewest_rows = 256
    sample_rows = 20_000  # enough to see that a series is smooth
    smooth = 0.1  # if residuals are a smaller share of the series' deviation, no spike matters
    baseline_quantile = 0.75  # of the residuals, which spikes leave alone
    spike_size = 4  # times the baseline residual
    fewest_spikes = 10
    unit_slack = 0.05  # the share of the usual limit that is added to the baseline residual
    height = (6, 8)  # of the usual limit, over the baseline residual
    excess = (2.0, 1.6)  # of the highest residual over that limit: no spike may dwarf the rest,
    dominance = (0.55, 0.7)  # unless the residuals are this share of the series' deviation
    share = (0.2, 0.15)  # of the rows; more spikes are the noise itself
    irregularity = (0.45, 0.3)  # how far the gaps' variation is from chance's 1: heartbeats vary less, and bursts more

    def over_span(self, sensor: Sensor) -> np.ndarray:
        return self.fit(sensor.x).score(sensor.x, None)

    def fit(self, train: np.ndarray) -> Spikiness:
        silent = Spikiness(np.empty(0), unit=1.0, confidence=0.0)
        sample = train[: self.sample_rows]
        if len(train) < self.fewest_rows or from_median(sample).std() <= self.smooth * sample.std():
            return silent
        taps = fit_neighbours(train)
        sizes = _spike_sizes(train, taps)
        baseline, limit = np.quantile(sizes, [self.baseline_quantile, USUAL_QUANTILE])
        is_spike = sizes > self.spike_size * baseline
        gaps = np.diff(np.flatnonzero(is_spike[1:] & ~is_spike[:-1]))
        # In a channel that mostly stands still, every move would be a spike.
        if baseline < SMALLEST_RESIDUAL**3 or len(gaps) < self.fewest_spikes:
            return silent
        confidence = min(
            ramp(limit / baseline, *self.height),
            max(ramp(sizes.max() / limit, *self.excess), ramp(sizes.std() / train.std(), *self.dominance)),
            ramp(is_spike.mean(), *self.share),
            ramp(abs(gaps.std() / gaps.mean() - 1), *self.irregularity),
        )
        return Spikiness(taps, baseline + self.unit_slack * limit, confidence)


def _spike_sizes(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return np.minimum(from_neighbours(x, taps), from_median(x))
