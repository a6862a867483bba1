"""Choosing how one channel is forecast, from its training rows."""

from dataclasses import replace

import numpy as np

from tab_ncl.monitoring.alarms.expectation import Channel, Timeline, forecast, lasting_patience_of
from tab_ncl.monitoring.alarms.model import Model, Scale
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.search import Search
from tab_ncl.monitoring.alarms.shut import ShutHours
from tab_ncl.monitoring.alarms.smoother import Gains
from tab_ncl.monitoring.alarms.special_days import holiday_shares, unknown_holiday_shares, yearly_offsets
from tab_ncl.signal.calendar import DAY, FEWEST_CYCLES, Season, seasons_of
from tab_ncl.signal.levels import keeps_moving, resolution_of

_ABSURD = 20  # times the range of nearly all values: the choice of a model ignores a cell that is further out
_FINEST = 1e-4  # of that range; a smaller change is rounding
_FEWEST_ROWS_A_DAY = 4  # in slower rows, the lasting level would follow a change within a few rows
_LASTING_SLOPE = 0.1  # the most that the lasting slope's gain may be, as a share of the level's, over its rows


def learn(raw: np.ndarray, timeline: Timeline, step: float | None, params: Parameters) -> Channel:
    """Choose one channel's models.

    Args:
        raw: (T,): its training values, which are NaN where blank.
        timeline: Their times.
        step: The usual seconds between rows, if they have times.
        params: The alarms' parameters.
    """
    low, median, high = np.nanquantile(raw, [0.01, 0.5, 0.99])
    resolution = resolution_of(raw[np.isfinite(raw)]) or params.rounding * abs(median)
    resolution = max(resolution, _FINEST * (high - low), 1e-100)
    usual_range = max(high - low, resolution)
    is_ordinary = (np.abs(raw - median) <= _ABSURD * usual_range) & ~timeline.holidays
    x = np.where(is_ordinary, raw, np.nan) if is_ordinary.any() else raw

    times = timeline.steps
    seasons = _learnable_seasons(times[-1] + 1, step, params)
    shut = ShutHours.of(x, times, seasons)
    if shut:
        x = np.where(shut.idle(x, times), np.nan, x)

    longest_season = max((season.phases for season in seasons), default=0)
    searched_rows = max(params.search_rows, params.search_cycles * longest_season)
    start = np.flatnonzero(np.isfinite(x))[-searched_rows:][0]
    search = Search(x[start:], times[start:], resolution, params)
    slow_rows = bool(step and step >= DAY)
    quick = search.choose(Scale(median, usual_range), seasons, slow_rows)
    by_calendar = slow_rows or quick.is_seasonal or shut is not None

    models = [quick]
    if by_calendar:
        has_lasting_level = step is None or step <= DAY
    else:
        has_lasting_level = not keeps_moving(x[np.isfinite(x)])
    if has_lasting_level:
        models.append(_lasting_model(quick, search, by_calendar, step, params))

    y = quick.scale.transformed(x)
    yearly = np.empty(0)
    if timeline.seconds is not None and step and step <= DAY:
        yearly = yearly_offsets(y, timeline.seconds, params)
    channel = Channel(
        models=models,
        first=[],
        by_calendar=by_calendar,
        resolution=resolution,
        lowest=min(float(np.nanmin(x)), 0),
        yearly=yearly,
        holiday=unknown_holiday_shares(params),
        steadiness=0 if slow_rows else params.steadiness,
        shut=shut,
        is_a_share_of_few=search.is_a_share_of_few,
    )
    y = y - channel.offsets(timeline)
    channel = replace(channel, first=[model.first_state(y, times) for model in models])
    if timeline.holidays.any():
        channel = replace(channel, holiday=_seen_holiday_shares(channel, raw, timeline, step, params))
    return channel


def _learnable_seasons(steps: float, step: float | None, params: Parameters) -> list[Season]:
    """Return the seasons, measured in steps, of which a training part of that many `steps` has enough cycles."""
    if params.period > 1:
        has_enough_cycles = FEWEST_CYCLES * params.period <= steps
        return [Season(params.period, params.period)] if has_enough_cycles else []
    if not step:
        return []
    return [Season(seconds / step, phases) for seconds, phases in seasons_of(step, steps * step)]


def _lasting_model(quick: Model, search: Search, by_calendar: bool, step: float | None, params: Parameters) -> Model:
    """Return the quick model with slow gains, and with its noise measured again."""
    rows: float = params.lasting_rows
    if by_calendar and step:
        rows = params.lasting_days * max(DAY / step, _FEWEST_ROWS_A_DAY)
    gains = Gains(
        level=1 / rows,
        season=params.lasting_season_gain,
        slope=min(quick.gains.slope, _LASTING_SLOPE / rows),
        spread_rows=params.baseline_rows,
    )
    lasting = replace(quick, gains=gains, noise=np.ones(len(quick.noise)))
    patience = lasting_patience_of(by_calendar, step, params)
    return search.with_noise(search.run(lasting, patience), patience)


def _seen_holiday_shares(
    channel: Channel, raw: np.ndarray, timeline: Timeline, step: float | None, params: Parameters
) -> np.ndarray:
    """Return `Channel.holiday`, by comparing the training part's holidays with their forecasts as ordinary days."""
    assert timeline.seconds is not None
    quick = forecast(channel, raw, timeline, channel.first, True, step, params).forecasts[0]
    ordinary = channel.scale.restored(quick.centre)
    is_telling = timeline.holidays & (ordinary > channel.lowest + channel.resolution) & ~channel.idle(raw, timeline)
    shares = (np.where(is_telling, raw, np.nan) - channel.lowest) / (ordinary - channel.lowest)
    return holiday_shares(np.maximum(shares, 0), timeline.seconds, params)
