"""From one channel's values to a signal for each term."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tab_ncl.detectors.state import Arrays
from tab_ncl.monitoring.alarms import expectation
from tab_ncl.monitoring.alarms.expectation import Channel, Expected, Smoothed, Timeline
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.quantiles import with_backbone
from tab_ncl.monitoring.alarms.signals import standstill, wrong_shape
from tab_ncl.monitoring.alarms.smoother import Forecast
from tab_ncl.monitoring.alarms.state import FittedChannel, FittedState, Past

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

ERROR_TERMS = ("spike", "level")
"""The terms whose signals are the errors of the quick and of the lasting expectation."""

# The mean and the deviation of the root of a standard normal's size.
_NOISE_MEAN = 0.82
_NOISE_DEVIATION = 0.35


class Observed(NamedTuple):
    """What T rows of one channel showed.

    Attributes:
        y: (T,): the values on the channel's own scale.
        expected: The quick expectation, and any lasting one.
        signals: Each term's signal, and the values that some are made from. The recent rows come before the T new ones.
        smoothed: The smoothers' run over the rows.
        openings: For a channel that shuts: `Past.openings` after these rows.
    """

    y: np.ndarray
    expected: list[Expected]
    signals: Arrays
    smoothed: Smoothed
    openings: np.ndarray | None


@dataclass(frozen=True)
class Observer:
    """Observes each channel of the same rows.

    Attributes:
        state: What the alarms have learnt. Only its step and its number of training rows are used.
        train_start: The row at which the training part starts, as in `Rows`.
        encoder: The backbone that forecasts beside the quick smoother, if any.
        params: The alarms' parameters.
    """

    state: FittedState
    train_start: int | None
    encoder: "Encoder | None"
    params: Parameters

    def observe(self, fitted: FittedChannel, raw: np.ndarray, timeline: Timeline, past: Past) -> Observed:
        """Forecast one channel's `raw` values (T,), which are NaN where blank, and turn the errors into signals."""
        params = self.params
        channel = fitted.channel
        in_training = np.zeros(len(raw), bool)
        if self.train_start is not None:
            in_training = np.arange(len(raw)) < self.train_start + self.state.training_rows
        smoothed = self._smoothed(fitted, raw, timeline, past, relearns=in_training | params.relearn)
        forecasts = list(smoothed.forecasts)
        quick = forecasts[0]

        y = channel.scale.transformed(raw)
        is_idle = channel.idle(raw, timeline)
        is_adjacent = np.diff(timeline.steps, prepend=past.smoothers[0].time) < 1.5  # no row is absent before it
        is_ordinary = is_idle | (np.abs(y - quick.centre) <= params.fault * quick.spread)
        imputed = np.where(is_ordinary, y, quick.centre)

        if self.encoder:
            rows_to_the_end = len(raw) - np.arange(len(raw))
            is_recent = rows_to_the_end <= np.where(in_training, params.forecasts, params.new_forecasts)
            wanted = is_recent & is_adjacent  # a backbone counts rows, so it cannot know that some are absent
            forecasts[0] = with_backbone(self.encoder, quick, past.followed_by("imputed", imputed), wanted, params)
        openings = None
        if channel.shut:
            is_zero, openings = channel.shut.expecting_zero(raw, timeline.steps, past.openings)
            zero = channel.scale.transformed(np.zeros(1))
            forecasts = [each._replace(centre=np.where(is_zero, zero, each.centre)) for each in forecasts]
        expected = expectation.expected(channel, forecasts, timeline.holidays, params)

        is_exempt = is_idle | timeline.holidays
        new = {term: each.errors(y) for term, each in zip(ERROR_TERMS, expected, strict=False)}
        new["raw"] = raw
        new["imputed"] = imputed
        new["noise"] = np.where(is_exempt, 0, self._noise_signal(y, quick, fitted.usual_noise))
        new["flat"] = self._flat_signal(channel, raw, expected[-1], is_exempt, past)
        # No window of `shape` may hold a gap, or a spike, of which it would only be the echo.
        new["joined"] = np.where(is_adjacent & (y == imputed), y, np.nan)
        if fitted.cycles:
            values = past.followed_by("joined", new["joined"])
            new["shape"] = wrong_shape(fitted.cycles, values, len(raw), self._ends_in_calibration(len(raw)))
        signals = {name: past.followed_by(name, signal) for name, signal in new.items()}
        return Observed(y, expected, signals, smoothed, openings)

    def _smoothed(
        self, fitted: FittedChannel, raw: np.ndarray, timeline: Timeline, past: Past, relearns: np.ndarray
    ) -> Smoothed:
        """Run the smoothers over the rows, unless these are the training rows that `fit` has just smoothed."""
        known = fitted.in_training
        if known and relearns.all() and known.is_of(raw, timeline, past.smoothers):
            return known
        step = self.state.step
        return expectation.forecast(fitted.channel, raw, timeline, past.smoothers, relearns, step, self.params)

    def _noise_signal(self, y: np.ndarray, quick: Forecast, usual: float) -> np.ndarray:
        """Return how much larger each row's error is than errors usually are, as about a standard normal."""
        roots = np.sqrt(np.minimum(np.abs(y - quick.centre) / quick.baseline_scale, self.params.fault))
        return np.nan_to_num((roots - _NOISE_MEAN) / _NOISE_DEVIATION - usual)

    def _flat_signal(
        self, channel: Channel, raw: np.ndarray, lasting: Expected, is_exempt: np.ndarray, past: Past
    ) -> np.ndarray:
        """Return for how many rows the value has stood still. Rows at which the season expects it do not count."""
        if channel.models[0].is_seasonal:
            tolerance = max(self.params.expected_still * channel.scale.unit, channel.resolution)
            is_exempt = is_exempt | (np.abs(raw - channel.scale.restored(lasting.centre)) <= tolerance)
        if not past.recent:
            return standstill(raw, ~is_exempt)
        return standstill(raw, ~is_exempt, past.recent["raw"][-1], past.recent["flat"][-1])

    def _ends_in_calibration(self, rows: int) -> np.ndarray | None:
        """Return where each row's window ends, counted from the first training row that was calibrated on."""
        if self.train_start is None:
            return None
        skipped = max(self.state.training_rows - self.params.calibration_rows, 0)
        return np.arange(rows) + 1 - self.train_start - skipped
