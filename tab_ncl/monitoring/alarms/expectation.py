"""What each row of one channel was expected to be, from the rows before it.

Two smoothers run side by side. The quick one forecasts the next row as well as it can, and so soon follows a fault.
The lasting one holds its level for days.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tab_ncl.detectors.state import stored_as
from tab_ncl.monitoring.alarms.model import Model, Scale
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.shut import ShutHours
from tab_ncl.monitoring.alarms.smoother import Forecast, State, smooth
from tab_ncl.monitoring.alarms.special_days import date_of
from tab_ncl.signal.calendar import DAY

_ALIGNED_ROWS = 200  # rows of unknown time are matched to a season by this many of the first
_MOST_ALIGNMENTS = 2000  # phases that are tried for that
_STARTING_ROWS = 9  # rows that follow nothing start at the median of this many of the first


class Timeline(NamedTuple):
    """The times of T rows.

    Attributes:
        steps: (T,): in steps since the training part began.
        seconds: (T,): by the local clock, in seconds since 1970, if the rows have times of their own.
        holidays: (T,): whether each row is on a holiday.
    """

    steps: np.ndarray
    seconds: np.ndarray | None
    holidays: np.ndarray


class Expected(NamedTuple):
    """The expectation of T rows, on the channel's own scale.

    Attributes:
        centre: (T,): the expected values.
        spread: (T,): the usual size of their errors.
        room: (2, T): how far below and above the centre a value is no error at all.
    """

    centre: np.ndarray
    spread: np.ndarray
    room: np.ndarray

    def errors(self, y: np.ndarray) -> np.ndarray:
        """Return by how many spreads each value lies beyond its room, with its sign. A gap gets 0."""
        departures = y - self.centre
        beyond_room = departures - np.clip(departures, *self.room)
        return np.nan_to_num(beyond_room / self.spread)


class Smoothed(NamedTuple):
    """Some rows of one channel, with each smoother's state before them, its forecasts, and its state after them."""

    raw: np.ndarray
    steps: np.ndarray
    before: list[State]
    forecasts: list[Forecast]
    after: list[State]

    def is_of(self, raw: np.ndarray, timeline: Timeline, before: list[State]) -> bool:
        """Whether this was a run over those very rows, from those very states."""
        return before is self.before and np.array_equal([raw, timeline.steps], [self.raw, self.steps], equal_nan=True)


@dataclass(frozen=True)
class Channel:
    """How one channel is forecast.

    Attributes:
        models: The quick model and, unless the level wanders or rows are over a day apart, the lasting one.
        first: Each model's state before the first training row.
        by_calendar: Whether it follows the calendar, as a business does and a plant's reading does not.
        resolution: The smallest change of value that is no rounding.
        lowest: The lowest training value, or 0 if that is lower.
        yearly: What each date of the year adds to the forecast. It is empty without two years of rows.
        holiday: The lowest, usual and highest share of an ordinary day's value that a holiday has.
        steadiness: The weight of the baseline scale in the quick spread.
        shut: When it is shut, if it ever is.
        is_a_share_of_few: Whether it is a share such as 2 of 3 tries, whose errors are skewed.
    """

    models: list[Model]
    first: list[State]
    by_calendar: bool
    resolution: float = field(metadata=stored_as("grid"))
    lowest: float
    yearly: np.ndarray
    holiday: np.ndarray
    steadiness: float
    shut: ShutHours | None
    is_a_share_of_few: bool

    @property
    def scale(self) -> Scale:
        return self.models[0].scale

    def idle(self, raw: np.ndarray, timeline: Timeline) -> np.ndarray:
        """Return the rows that are zero because the channel is shut."""
        if self.shut is None:
            return np.zeros(len(raw), bool)
        return self.shut.idle(raw, timeline.steps)

    def offsets(self, timeline: Timeline) -> np.ndarray | float:
        """Return what each row's date adds to its forecast."""
        if not len(self.yearly) or timeline.seconds is None:
            return 0.0
        return self.yearly[date_of(timeline.seconds)]


def lasting_patience_of(by_calendar: bool, step: float | None, params: Parameters) -> int:
    """Return after how many faults in a row the lasting smoother follows a change, if it relearns."""
    if by_calendar and step:
        return max(round(params.patience_days * DAY / step), params.quick_patience)
    return params.plain_patience


def forecast(
    channel: Channel,
    raw: np.ndarray,
    timeline: Timeline,
    states: list[State],
    relearns: bool | np.ndarray,
    step: float | None,
    params: Parameters,
) -> Smoothed:
    """Run each smoother over the rows. Holidays are forecast as if they were ordinary days, and teach nothing.

    Args:
        channel: How the channel is forecast.
        raw: (T,): its values, which are NaN where blank.
        timeline: Their times.
        states: Each smoother's state before the rows.
        relearns: Whether a lasting change may become the new normal, for all rows or for each (T,).
        step: The usual seconds between rows, if they have times.
        params: The alarms' parameters.
    """
    offsets = channel.offsets(timeline)
    teaches_nothing = timeline.holidays | channel.idle(raw, timeline)
    y = np.where(teaches_nothing, np.nan, channel.scale.transformed(raw)) - offsets

    # A patience of 0 never follows a change, and so keeps it flagged. That is the job of the lasting smoother, or
    # of the quick one where a channel that follows the calendar has no other.
    quick_patience: int | np.ndarray = params.quick_patience
    if channel.by_calendar and len(states) == 1:
        quick_patience = np.where(relearns, params.quick_patience, 0)
    lasting_patience = np.where(relearns, lasting_patience_of(channel.by_calendar, step, params), 0)

    smoothed = Smoothed(raw, timeline.steps, states, [], [])
    for model, state, patience in zip(channel.models, states, (quick_patience, lasting_patience), strict=False):
        own, after = smooth(model.inputs(y, timeline.steps, patience), state, model.gains, params)
        centre = own.centre + offsets
        finest = params.smallest_spread * channel.resolution / channel.scale.slope(channel.scale.restored(centre))
        smoothed.forecasts.append(
            Forecast(centre, np.maximum(own.spread, finest), np.maximum(own.baseline_scale, finest))
        )
        smoothed.after.append(after)
    return smoothed


def expected(channel: Channel, forecasts: list[Forecast], holidays: np.ndarray, params: Parameters) -> list[Expected]:
    """Give the quick forecast, and any lasting one, their room for error.

    A holiday has room for all that holidays have done. And where the quick forecast has followed a fault, it has room
    for the step back to the lasting one, so that the end of a fault is no second event.
    """
    quick_forecast, *lasting_forecasts = forecasts
    steadying = (quick_forecast.baseline_scale / quick_forecast.spread) ** channel.steadiness
    quick = _with_holidays(channel, quick_forecast.centre, quick_forecast.spread * steadying, holidays)
    if not lasting_forecasts:
        return [quick]

    lasting = _with_holidays(channel, lasting_forecasts[0].centre, lasting_forecasts[0].spread, holidays)
    way_back = lasting.centre - quick.centre
    way_back = np.where(np.abs(way_back) > params.far_from_lasting * lasting.spread, way_back, 0)
    quick.room[0] += np.minimum(way_back, 0)
    quick.room[1] += np.maximum(way_back, 0)
    return [quick, lasting]


def _with_holidays(channel: Channel, centre: np.ndarray, spread: np.ndarray, holidays: np.ndarray) -> Expected:
    """Turn a forecast of ordinary days into an expectation in which the `holidays` have their own centre and room."""
    centre = centre.copy()
    room = np.zeros((2, len(centre)))
    if holidays.any():
        ordinary = np.maximum(channel.scale.restored(centre[holidays]) - channel.lowest, 0)
        low, usual, high = channel.scale.transformed(np.outer(channel.holiday, ordinary) + channel.lowest)
        centre[holidays] = usual
        room[0, holidays] = np.minimum(low - usual, 0)
        room[1, holidays] = np.maximum(high - usual, 0)
    return Expected(centre, spread, room)


def aligned_start(channel: Channel, last: State, raw: np.ndarray) -> float:
    """Return the step, within one season after the state `last`, at which rows of unknown time fit that season best."""
    model = channel.models[0]
    known = np.flatnonzero(np.isfinite(raw))[:_ALIGNED_ROWS]
    _, period = model.periods
    starts = last.time + 1 + np.arange(0, period, math.ceil(period / _MOST_ALIGNMENTS))

    def misfit(start: float) -> float:
        return np.abs(_deseasonalised(model, last, raw[known], start + known) - last.level).sum()

    return min(starts, key=misfit)


def restarted(channel: Channel, states: list[State], raw: np.ndarray, steps: np.ndarray, relearns: bool) -> list[State]:
    """Return the smoothers' states before rows that no history leads up to.

    A smoother starts at the level of the first new rows, unless its job is to keep a change from the old level flagged.
    """
    known = np.flatnonzero(np.isfinite(raw))[:_STARTING_ROWS]
    if channel.by_calendar:
        last_holds_its_level = not relearns and steps[0] > states[-1].time
    else:
        last_holds_its_level = len(states) > 1

    found = []
    for model, state in zip(channel.models, states, strict=True):
        level = state.level
        time = steps[0] - 1
        if len(known) and not (last_holds_its_level and model is channel.models[-1]):
            level = float(np.median(_deseasonalised(model, state, raw[known], steps[known])))
        elif steps[0] > state.time:
            time = state.time  # so that its trend goes on over the time between
        found.append(replace(state, time=time, level=level, fault_rows=0, former_rows=0))
    return found


def _deseasonalised(model: Model, state: State, raw: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the values on the model's scale, less what the seasons add at those `steps`."""
    rows = model.inputs(model.scale.transformed(raw), steps, 0)
    short, long = state.profiles
    return rows.values - short[rows.short_phases] - long[rows.long_phases]
