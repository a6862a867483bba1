"""What each row of one channel was expected to be, from the rows before it.

Two smoothers run side by side. The quick one forecasts the next row as well as it can, and so soon follows a fault.
The lasting one holds its level for days.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tab_ncl.monitoring.alarms.model import Model, Scale, Search
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.shut import ShutHours
from tab_ncl.monitoring.alarms.smoother import Forecast, Gains, State, smooth
from tab_ncl.monitoring.alarms.special_days import date_of, holiday_shares, yearly_offsets
from tab_ncl.signal.calendar import DAY, FEWEST_CYCLES, Season, seasons_of
from tab_ncl.signal.levels import keeps_moving, resolution_of

_ALIGNED_ROWS = 200  # that rows of unknown time are matched to a season by
_STARTING_ROWS = 9  # whose median is the level of rows that follow nothing
_ABSURD = 20  # times the range of nearly all values: the choice of a model ignores a cell that is further out
_FINEST = 1e-4  # of that range; a smaller change is rounding


class Timeline(NamedTuple):
    """Each is (T,)."""

    steps: np.ndarray
    """Since the training part began."""
    seconds: np.ndarray | None
    holidays: np.ndarray


class Expected(NamedTuple):
    """A forecast in transformed units. Each is (T,), but for `room`."""

    centre: np.ndarray
    spread: np.ndarray
    room: np.ndarray
    """(2, T): how far below and above the centre a value is no error at all."""

    def sizes(self, y: np.ndarray) -> np.ndarray:
        """Return the errors of `y` in spreads, with their signs. A gap gets 0."""
        return np.nan_to_num((y - self.centre - np.clip(y - self.centre, *self.room)) / self.spread)


class Smoothed(NamedTuple):
    """Some rows of one channel, with each smoother's state before them, its forecasts, and its state after them."""

    raw: np.ndarray
    steps: np.ndarray
    before: list[State]
    forecasts: list[Forecast]
    after: list[State]

    def is_of(self, raw: np.ndarray, timeline: Timeline, before: list[State]) -> bool:
        return before is self.before and np.array_equal([raw, timeline.steps], [self.raw, self.steps], equal_nan=True)


@dataclass(frozen=True)
class Channel:
    models: list[Model]
    """The quick one and, unless the level wanders or rows are weeks apart, the lasting one."""
    first: list[State]
    by_calendar: bool
    """Whether it follows the calendar, as a business does, and is not a plant's reading or a signal."""
    grid: float
    lowest: float
    """Of the training values, or 0 if that is lower."""
    yearly: np.ndarray
    holiday: np.ndarray
    steadiness: float
    shut: ShutHours | None
    is_a_share_of_few: bool
    """Such as 2 of 3 tries, whose errors are skewed."""

    @property
    def scale(self) -> Scale:
        return self.models[0].scale

    def idle(self, raw: np.ndarray, timeline: Timeline) -> np.ndarray:
        """Return the rows that are zero because the channel is shut."""
        return self.shut.idle(raw, timeline.steps) if self.shut else np.zeros(len(raw), bool)

    def offsets(self, timeline: Timeline) -> np.ndarray | float:
        return self.yearly[date_of(timeline.seconds)] if len(self.yearly) and timeline.seconds is not None else 0.0


def patience_of(by_calendar: bool, step: float | None, params: Parameters) -> int:
    days = max(round(params.patience_days * DAY / step), params.quick_patience) if step else 0
    return days if days and by_calendar else params.plain_patience


def learn(raw: np.ndarray, timeline: Timeline, step: float | None, params: Parameters) -> Channel:
    """Choose one channel's models on its training values `raw` (T,), which are NaN where blank."""
    low, middle, high = np.nanquantile(raw, [0.01, 0.5, 0.99])
    grid = resolution_of(raw[np.isfinite(raw)]) or params.rounding * abs(middle)
    grid = max(grid, _FINEST * (high - low), 1e-100)
    times = timeline.steps
    ordinary = (np.abs(raw - middle) <= _ABSURD * max(high - low, grid)) & ~timeline.holidays
    x = np.where(ordinary, raw, np.nan) if ordinary.any() else raw
    slow_rows = bool(step and step >= DAY)
    if params.period > 1:
        has_enough_cycles = FEWEST_CYCLES * params.period <= times[-1] + 1
        seasons = [Season(params.period, params.period)] if has_enough_cycles else []
    else:
        seasons = [Season(x / step, n) for x, n in seasons_of(step, (times[-1] + 1) * step)] if step else []
    shut = ShutHours.of(x, times, seasons)
    if shut:
        x = np.where(shut.idle(x, times), np.nan, x)
    recent = max(params.search_rows, params.search_cycles * max((each.phases for each in seasons), default=0))
    start = np.flatnonzero(np.isfinite(x))[-recent:][0]
    search = Search(x[start:], times[start:], grid, params)
    quick = search.choose(Scale(middle, max(high - low, grid)), seasons, slow_rows)
    by_calendar = slow_rows or quick.periods[1] > 1 or shut is not None
    models = [quick]
    if (step or 0) <= DAY if by_calendar else not keeps_moving(x[np.isfinite(x)]):
        rows = params.lasting_days * max(DAY / step, 4) if step and by_calendar else params.lasting_rows
        gains = Gains(1 / rows, params.lasting_season_gain, min(quick.gains.slope, 0.1 / rows), params.baseline_rows)
        lasting = replace(quick, gains=gains, noise=np.ones(len(quick.noise)))
        patience = patience_of(by_calendar, step, params)
        models.append(search.with_noise(search.run(lasting, patience), patience))
    y = quick.scale.transformed(x)
    seconds = timeline.seconds
    yearly = yearly_offsets(y, seconds, params) if seconds is not None and step and step <= DAY else np.empty(0)
    shares = holiday_shares(np.empty(0), np.empty(0), params)
    steadiness = 0 if slow_rows else params.steadiness
    lowest = min(float(np.nanmin(x)), 0)
    channel = Channel(models, [], by_calendar, grid, lowest, yearly, shares, steadiness, shut, search.is_a_share_of_few)
    y = y - channel.offsets(timeline)
    channel = replace(channel, first=[model.first_state(y, times) for model in models])
    if seconds is not None and timeline.holidays.any():
        usual = quick.scale.restored(
            forecast(channel, raw, timeline, channel.first, True, step, params).forecasts[0].centre
        )
        seen = (
            np.where(timeline.holidays & (usual > channel.lowest + grid) & ~channel.idle(raw, timeline), raw, np.nan)
            - channel.lowest
        )
        channel = replace(
            channel, holiday=holiday_shares(np.maximum(seen / (usual - channel.lowest), 0), seconds, params)
        )
    return channel


def forecast(
    channel: Channel,
    raw: np.ndarray,
    timeline: Timeline,
    states: list[State],
    relearns: bool | np.ndarray,
    step: float | None,
    params: Parameters,
) -> Smoothed:
    """Run each smoother over the rows, and return its forecasts as for ordinary days."""
    offsets = channel.offsets(timeline)
    found = Smoothed(raw, timeline.steps, states, [], [])
    y = np.where(timeline.holidays | channel.idle(raw, timeline), np.nan, channel.scale.transformed(raw)) - offsets
    # Unless it relearns, the last smoother of a channel that has a level keeps a lasting change flagged.
    holds = channel.by_calendar and len(states) == 1
    patiences = [
        params.quick_patience * (relearns if holds else 1),
        patience_of(channel.by_calendar, step, params) * relearns,
    ]
    for model, state, patience in zip(channel.models, states, patiences, strict=False):
        each, after = smooth(model.inputs(y, timeline.steps, patience), state, model.gains, params)
        centre = each.centre + offsets
        finest = params.smallest_spread * channel.grid / channel.scale.slope(channel.scale.restored(centre))
        found.forecasts.append(
            Forecast(centre, np.maximum(each.spread, finest), np.maximum(each.baseline_scale, finest))
        )
        found.after.append(after)
    return found


def expected(channel: Channel, forecasts: list[Forecast], holidays: np.ndarray, params: Parameters) -> list[Expected]:
    """Return each forecast with its room for error: that of a holiday, and that of a step back to the lasting
    expectation.
    """
    found = list[Expected]()
    for centre, spread, baseline_scale in forecasts:
        spread = spread * (baseline_scale / spread) ** (0 if found else channel.steadiness)
        centre, room, scale = centre.copy(), np.zeros((2, len(centre))), channel.scale
        if holidays.any():
            ordinary = np.maximum(scale.restored(centre[holidays]) - channel.lowest, 0)
            low, centre[holidays], high = scale.transformed(np.outer(channel.holiday, ordinary) + channel.lowest)
            room[:, holidays] = np.minimum(low - centre[holidays], 0), np.maximum(high - centre[holidays], 0)
        found.append(Expected(centre, spread, room))
    if len(found) > 1:
        back = found[1].centre - found[0].centre
        back = np.where(np.abs(back) > params.far_from_lasting * found[1].spread, back, 0)
        found[0].room[:] += [np.minimum(back, 0), np.maximum(back, 0)]
    return found


def aligned_start(channel: Channel, last: State, raw: np.ndarray) -> float:
    """Return the step after `last` at which rows of unknown time fit the season best."""
    model = channel.models[0]
    known = np.flatnonzero(np.isfinite(raw))[:_ALIGNED_ROWS]
    places = last.time + 1 + np.arange(0, model.periods[1], -(-model.periods[1] // 2000))
    return min(places, key=lambda place: np.abs(_levels(model, last, raw[known], place + known) - last.level).sum())


def restarted(channel: Channel, states: list[State], raw: np.ndarray, steps: np.ndarray, relearns: bool) -> list[State]:
    """Return the smoothers before rows that no history leads up to.

    One that would follow a change starts at their level.
    """
    known = np.flatnonzero(np.isfinite(raw))[:_STARTING_ROWS]
    found = []
    for model, state in zip(channel.models, states, strict=True):
        is_last = model is channel.models[-1] and (channel.by_calendar or len(states) > 1)
        keeps = not len(known) or (is_last and not (channel.by_calendar and (relearns or steps[0] <= state.time)))
        level = state.level if keeps else float(np.median(_levels(model, state, raw[known], steps[known])))
        time = state.time if keeps and steps[0] > state.time else steps[0] - 1
        found.append(replace(state, time=time, level=level, fault_rows=0, former_rows=0))
    return found


def _levels(model: Model, state: State, raw: np.ndarray, steps: np.ndarray) -> np.ndarray:
    rows = model.inputs(model.scale.transformed(raw), steps, 0)
    return rows.values - state.profiles[0][rows.short_phases] - state.profiles[1][rows.long_phases]
