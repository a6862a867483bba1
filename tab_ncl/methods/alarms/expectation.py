"""What each row was expected to be, from the rows before it, and how far it was from that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.detectors.history import Circumstances
from tab_ncl.detectors.state import Arrays, flatten, rebuild
from tab_ncl.detectors.terms import Term
from tab_ncl.methods.alarms.model import SIZES, Model, Search, rarities
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.quantiles import ModelForecasts
from tab_ncl.methods.alarms.smoother import Forecast, Rows, State, smooth
from tab_ncl.signal.calendar import DAY, FEWEST_CYCLES, YEAR, Season, seasons_of
from tab_ncl.signal.levels import resolution

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

_ALIGNED_ROWS = 200  # that rows of unknown time are matched to a season by
_STARTING_ROWS = 9  # whose median is the level of rows that follow nothing


@dataclass(frozen=True)
class Channel:
    model: Model
    by_calendar: bool
    """Whether it follows the calendar, as a business does, and is not a plant's reading or a signal."""
    first: State
    last: State
    rarities: np.ndarray
    holiday_room: np.ndarray
    """How far below and above an ordinary day a holiday may be."""
    departure_unit: float


@dataclass(frozen=True)
class Expectations:
    channels: list[Channel]
    origin: float
    """The time of the first training row. NaN if it had none."""
    training_rows: int


class Expected(NamedTuple):
    """Of one channel. All but `channel` are (T,), in the bent units of its model."""

    channel: Channel
    values: np.ndarray
    forecast: Forecast
    room: np.ndarray
    """(2, T): how far below and above the centre a holiday is no error at all."""

    @property
    def rarity(self) -> np.ndarray:
        error = self.values - self.forecast.centre
        beyond = np.maximum(np.maximum(self.room[0] - error, error - self.room[1]), 0)
        return np.interp(np.nan_to_num(beyond / self.forecast.spread), SIZES, self.channel.rarities)

    @property
    def departures(self) -> np.ndarray:
        return np.nan_to_num(_departures(self.channel.model, self.values, self.forecast)) / self.channel.departure_unit

    def growth(self, usual: float) -> np.ndarray:
        """Where seasons multiply, so does the noise: by how much the baseline exceeds the `usual` level, or 1."""
        model = self.channel.model
        return np.fmax(model.straight(self.forecast.baseline) / usual, 1) if model.bend and usual > 0 else np.ones(1)

    def band(self, threshold: float) -> np.ndarray:
        """(3, T) in the channel's own units: the expected value, and the lowest and highest that are not flagged."""
        margin = np.interp(threshold, self.channel.rarities, SIZES) * self.forecast.spread
        offsets = np.stack([0 * margin, self.room[0] - margin, self.room[1] + margin])
        return self.channel.model.straight(self.forecast.centre + np.where(np.isfinite(offsets), offsets, np.nan))


class Expectation(Term[Expectations]):
    state_type = Expectations

    def __init__(self, given: Parameters, circumstances: Circumstances, encoder: "Encoder | None") -> None:
        self.given, self.circumstances = given, circumstances
        self.backbone = ModelForecasts(encoder, given) if encoder else None

    def holidays(self, block: Block) -> np.ndarray:
        """Whether each row is on one. A row that stands for more than a day never is."""
        if block.times is None or not self.circumstances.holidays or (self.circumstances.step or 0) > DAY:
            return np.zeros(len(block), bool)
        return np.isin(block.times // DAY, self.circumstances.holidays)

    def fit(self, train: Block) -> Expectations:
        given, step = self.given, self.circumstances.step
        origin = np.nan if train.times is None or not step else float(train.times[0])
        times = self._times(train, origin, 0.0)
        if given.period > 1:
            seasons = [Season(given.period, given.period)] * (FEWEST_CYCLES * given.period <= times[-1] + 1)
        else:
            of_calendar = seasons_of(step, (times[-1] + 1) * step) if step and np.isfinite(origin) else []
            seasons = [Season(season.duration / (step or 1), season.phases) for season in of_calendar]
        return Expectations([self._learn(train, n, times, seasons) for n in range(train.channels)], origin, len(train))

    def _learn(self, train: Block, index: int, times: np.ndarray, seasons: list[Season]) -> Channel:
        given, step, holidays = self.given, self.circumstances.step or 0, self.holidays(train)
        raw, centre, unit = _blanked(train, index), train.standardiser.mean[index], train.standardiser.deviation[index]
        x = np.where(holidays, np.nan, raw) if np.isfinite(raw[~holidays]).any() else raw
        grid, slow = resolution(train.channel(index)) * unit, step >= DAY
        recent = max(given.search_rows, given.search_cycles * max((each.phases for each in seasons), default=0))
        first = np.flatnonzero(np.isfinite(x))[-recent:][0]
        search = Search(x[first:], times[first:], grid, self._patience(bool(seasons) or slow), given)
        model = search.choose(centre, unit, seasons, slow)
        by_calendar = slow or model.periods[1] > 1
        trial = Search(x, times, grid, self._patience(by_calendar), given).run(model)
        errors = (model.bent(raw) - trial.forecast.centre)[holidays & np.isfinite(raw)]
        knows_holidays = len(errors) and times[-1] * step >= YEAR
        room = np.array([errors.min(initial=0), errors.max(initial=0)] if knows_holidays else [-np.inf, np.inf])
        departures = np.nanmean(np.abs(_departures(model, trial.rows.values, trial.forecast)))
        return Channel(
            trial.model,
            by_calendar,
            *trial.states,
            rarities(trial, slow, given),
            given.holiday_room * room,
            float(departures) + trial.model.gains.smallest_spread,
        )

    def _patience(self, by_calendar: bool) -> int:
        fewest, plain, most = self.given.patience_rows
        step = self.circumstances.step
        return int(np.clip(self.given.patience_days * DAY / step, fewest, most)) if step and by_calendar else plain

    def _times(self, block: Block, origin: float, first: float) -> np.ndarray:
        """In steps since the training part began. Without the rows' own times, they count on from `first`."""
        if block.times is None or np.isnan(origin):
            return first + np.arange(len(block), dtype=float)
        return (block.times - origin) / (self.circumstances.step or 1)

    def _runs(self, state: Expectations, block: Block, count: int) -> Iterator[tuple[Rows, Forecast, State]]:
        """For each channel, the smoother over the first `count` rows."""
        carried = None if block.carried is None else rebuild(list[State], block.carried, "smoothers")
        in_training, holidays = self._in_training(state, block), self.holidays(block)
        for index, channel in enumerate(state.channels):
            x = np.where(holidays, np.nan, _blanked(block, index))
            start, times = (
                (carried[index], carried[index].time + 1) if carried else self._start(state, channel, block, x)
            )
            # In a plant's channel, the terms of the training part are what keep a lasting change flagged.
            relearns = in_training | (self.circumstances.relearns or not channel.by_calendar)
            patience = self._patience(channel.by_calendar) * relearns
            rows = channel.model.rows(x[:count], self._times(block, state.origin, times)[:count], patience[:count])
            yield rows, *smooth(rows, start, channel.model.gains, self.given)

    def _in_training(self, state: Expectations, block: Block) -> np.ndarray:
        if block.train_start is None:
            return np.zeros(len(block), bool)
        return np.arange(len(block)) - block.train_start < state.training_rows

    def _start(self, state: Expectations, channel: Channel, block: Block, x: np.ndarray) -> tuple[State, float]:
        """The smoother before a block that no history leads up to, and the time of the first row if it has none."""
        if block.train_start == 0:
            return channel.first, 0.0
        last, dated = channel.last, block.times is not None and np.isfinite(state.origin)
        known = np.flatnonzero(np.isfinite(x))[:_ALIGNED_ROWS]

        def levels(first: float) -> np.ndarray:
            rows = channel.model.rows(
                x[known], self._times(block.rows(0, known[-1] + 1), state.origin, first)[known], 0
            )
            return rows.values - last.profiles[0][rows.short_phases] - last.profiles[1][rows.long_phases]

        first = last.time + 1 if block.train_start is None else float(-block.train_start)
        if not len(known):
            return last, first
        if block.train_start is None and not dated:  # the place in the season where they fit best
            period = channel.model.periods[1]
            places = first + np.arange(0, period, -(-period // 2000))
            first = min(places, key=lambda place: np.abs(levels(place) - last.level).sum())
        time = float(self._times(block.rows(0, 1), state.origin, first)[0])
        if channel.by_calendar and time > last.time and not (self.circumstances.relearns and time > last.time + 1.5):
            return last, first
        level = float(np.median(levels(first)[:_STARTING_ROWS]))
        return replace(last, time=time - 1, level=level, baseline=level, fault_rows=0, former_rows=0), first

    def expect(self, state: Expectations, block: Block) -> Iterator[Expected]:
        holidays, in_training = self.holidays(block), self._in_training(state, block)
        for index, (rows, forecast, _) in enumerate(self._runs(state, block, len(block))):
            channel = state.channels[index]
            if self.backbone:
                forecast = self.backbone.joined(forecast, rows, in_training, block.first_wanted)
            room = np.where(holidays, channel.holiday_room[:, None], 0.0)
            yield Expected(channel, channel.model.bent(_blanked(block, index)), forecast, room)

    def departures(self, state: Expectations, block: Block) -> dict[int, np.ndarray]:
        """Of the channels that follow the calendar, by their numbers."""
        if not any(channel.by_calendar for channel in state.channels):
            return {}
        return {n: each.departures for n, each in enumerate(self.expect(state, block)) if each.channel.by_calendar}

    def score(self, state: Expectations, block: Block) -> Iterator[np.ndarray]:
        return (expected.rarity for expected in self.expect(state, block))

    def carried_past(self, state: Expectations, block: Block, count: int) -> Arrays:
        return flatten([after for *_, after in self._runs(state, block, count)], "smoothers")

    def reach(self, state: Expectations) -> Reach:
        return Reach(self.given.model_context if self.backbone else 0, 0)


def _departures(model: Model, values: np.ndarray, forecast: Forecast) -> np.ndarray:
    """From the seasons on the baseline, as a share of that baseline if they multiply."""
    slow_centre = model.straight(forecast.baseline + forecast.seasonal)
    return (model.straight(values) - slow_centre) / model.stretch(model.straight(forecast.baseline))


def _blanked(block: Block, index: int) -> np.ndarray:
    x = block.values[:, index]
    return x if block.blank is None else np.where(block.blank[:, index], np.nan, x)
