"""The alarms as a method: each channel's signals, their calibration, and the rarest of them as the score.

No score depends on a later row. The stream state has all that later rows need, so any cut gives the same flags.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.state import Arrays, flatten
from tab_ncl.monitoring.alarms import evidence, expectation
from tab_ncl.monitoring.alarms.evidence import Evidence
from tab_ncl.monitoring.alarms.expectation import Channel, Expected, Smoothed, Timeline
from tab_ncl.monitoring.alarms.holidays import holiday_days
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.quantiles import with_backbone
from tab_ncl.monitoring.alarms.signals import Relations, cycles_of, standstill, wrong_shape
from tab_ncl.monitoring.alarms.smoother import Forecast, State
from tab_ncl.signal.calendar import DAY
from tab_ncl.signal.levels import resolution_of
from tab_ncl.signal.neighbours import Reference

_OF_VALUES = ("spike", "level")  # the errors of the quick and of the lasting expectation, which make up the band
_NOISE_MEAN, _NOISE_DEVIATION = 0.82, 0.35  # of the root of a standard normal's size


@dataclass(frozen=True)
class Past:
    """Of one channel."""

    smoothers: list[State]
    recent: Arrays
    """The last rows of each signal, and of the values that signals are made from."""
    openings: np.ndarray | None = None
    """For a channel that shuts: how many values other than zero each phase has had."""

    def before(self, name: str, new: np.ndarray) -> np.ndarray:
        """Return the recent rows of that signal, followed by the `new` ones."""
        return np.append(self.recent.get(name, []), new)


@dataclass(frozen=True)
class FittedChannel:
    channel: Channel
    evidence: dict[str, Evidence]
    cycles: Reference | None
    usual_noise: float
    in_training: Smoothed | None = None
    """The training part, which a file that is its own reference would smooth twice. It is not saved."""


@dataclass(frozen=True)
class FittedState:
    channels: list[FittedChannel]
    relations: Relations | None
    origin: float
    """The time of the first training row. NaN if it had none."""
    step: float | None
    training_rows: int
    last: list[Past]


class Signals(NamedTuple):
    """Some rows of one channel. Each signal has the recent rows before them too."""

    y: np.ndarray
    expected: list[Expected]
    signals: Arrays
    smoothed: Smoothed
    openings: np.ndarray | None


class Alarms(Method[FittedState]):
    state_type, stream_state_type = FittedState, list[Past]
    remembers_rows = forecasts = True

    @cached_property
    def params(self) -> Parameters:
        return self.recipe.parameters(Parameters)

    @property
    def refits_as_it_grows(self) -> bool:
        return self.params.relearn

    def fit(self, train: Rows) -> FittedState:
        params = self.params
        raw = train.with_gaps()
        step = train.step if train.times is not None else None
        state = FittedState(
            [], None, float(train.times[0]) if train.times is not None and step else np.nan, step, len(train), []
        )
        raw = np.where(np.isnan(raw).all(0), train.values, raw)
        whole_timeline = self._timeline(state, train, 0)
        channels = [expectation.learn(x, whole_timeline, step, params) for x in raw.T]
        skipped = max(len(train) - params.calibration_rows, 0)
        latest = train.cut(skipped)
        timeline = self._timeline(state, latest, skipped)
        seen = []
        for channel, x in zip(channels, raw[skipped:].T, strict=True):
            start = expectation.restarted(channel, channel.first, x, timeline.steps, True) if skipped else channel.first
            seen.append(
                self._see(FittedChannel(channel, {}, None, 0), x, timeline, Past(start, {}), state, latest, False)
            )
        relations = None
        if len(channels) > 1 and len(latest) >= params.relation_rows:
            relations = self._add_relations(channels, seen, latest)
        fitted = [
            self._calibrated(channel, each, x, timeline, step)
            for channel, each, x in zip(channels, seen, raw[skipped:].T, strict=True)
        ]
        if relations:  # later rows follow on from the misfits that scoring gives, and not from the held-out ones
            known = np.isfinite(raw[skipped:]).all(1) & ~timeline.holidays
            for each, misfit in zip(seen, relations.misfits(latest.values).T, strict=True):
                each.signals["relation"] = misfit * known
        return replace(state, channels=fitted, relations=relations, last=[self._past(each) for each in seen])

    def _add_relations(self, channels: list[Channel], seen: list[Signals], rows: Rows) -> Relations:
        """Fit each channel to the others, and give each related one its held-out misfits as a signal."""
        imputed = [
            channel.scale.restored(each.signals["imputed"]) for channel, each in zip(channels, seen, strict=True)
        ]
        grids = np.array([channel.grid for channel in channels])
        relations, misfits = Relations.of(np.column_stack(imputed), grids, self.params)
        for index, each in enumerate(seen):
            each.signals["value"] = rows.values[:, index]
            if relations.related[index]:
                each.signals["relation"] = misfits[:, index]
        return relations

    def _calibrated(
        self, channel: Channel, seen: Signals, raw: np.ndarray, timeline: Timeline, step: float | None
    ) -> FittedChannel:
        """Learn from one channel's training signals how rare each size of each term is."""
        params = self.params
        known = np.isfinite(raw) & ~channel.idle(raw, timeline)
        first = channel.first[0]
        # Errors on the cycles that the seasons were fitted to are too small.
        warm = known & (timeline.steps > first.time + first.warming)
        normal = {name: x[warm if warm.any() else known] for name, x in seen.signals.items()}
        lengths = [
            n for n in params.lengths if not step or n * step <= params.longest_days * DAY or n <= params.lengths[1]
        ]
        at_rest = np.mean(raw[known] == np.median(raw[known]))
        habit_rows = params.habit_days * DAY / step if step else params.habit_rows
        habit = max(int(len(raw) / habit_rows), params.fewest_of_a_habit)
        usual_noise = float(normal["noise"].mean())
        slow_rows = bool(step and step >= DAY)
        seen.signals["noise"] -= usual_noise
        if channel.is_a_share_of_few:
            params = replace(params, tail_freedoms=(params.share_freedom,))
        found = {"spike": evidence.of_steps(normal["spike"], slow_rows, at_rest > 0.5, params)}
        if "level" in normal:
            found["level"] = evidence.of_means(
                normal["level"],
                lengths,
                1,
                params.lasting_doubt if channel.by_calendar else params.noise_doubt,
                habit,
                params,
            ).weighted(params.daily_weight if slow_rows else 1)
        if "relation" in normal:
            found["relation"] = evidence.of_means(normal["relation"], lengths, 1, params.noise_doubt, habit, params)
        found["noise"] = evidence.of_means(
            normal["noise"] - usual_noise, lengths, params.lengths[2], params.noise_doubt, habit, params
        )
        if resolution_of(raw[known]) and at_rest < params.resting:
            found["flat"] = evidence.of_sizes(seen.signals["flat"], 0, params.harmless_run).weighted(params.flat_weight)
        cycles = None if channel.by_calendar else cycles_of(seen.signals["imputed"], params)
        if cycles:
            distances = wrong_shape(cycles, seen.signals["imputed"], len(raw), np.arange(len(raw)) + 1)
            found["shape"] = evidence.of_sizes(distances, cycles.length // 2, params.smallest_distance)
        return FittedChannel(channel, found, cycles, usual_noise, seen.smoothed)

    def _timeline(self, state: FittedState, rows: Rows, first: float) -> Timeline:
        """Return the rows' times and holidays. Without the rows' own times, their steps count on from `first`."""
        seconds = rows.times if state.step else None
        holidays = np.zeros(len(rows), bool)
        if seconds is None or not state.step:
            return Timeline(first + np.arange(len(rows), dtype=float), None, holidays)
        if self.params.holidays and state.step <= DAY:  # a row that stands for more than a day is never one
            holidays = np.isin(seconds // DAY, holiday_days(self.params.holidays))
        return Timeline((seconds - state.origin) / state.step, seconds, holidays)

    def _start(self, state: FittedState, index: int, rows: Rows, raw: np.ndarray) -> tuple[Past, Timeline]:
        """Return what one channel knows before these rows, and their times. They may follow nothing that it saw."""
        channel = state.channels[index].channel
        last = state.last[index]
        if rows.stream_state is None and rows.train_start == 0:
            return Past(channel.first, {}), self._timeline(state, rows, 0)
        past = last if rows.stream_state is None else rows.stream_state[index]
        following = past.smoothers[0].time + 1
        timeline = self._timeline(state, rows, following)
        follows = rows.train_start == -state.training_rows or (
            timeline.seconds is not None and timeline.steps[0] == following
        )
        if rows.stream_state is not None or follows:
            return past, timeline
        if timeline.seconds is None:
            first = (
                expectation.aligned_start(channel, last.smoothers[0], raw)
                if rows.train_start is None
                else -rows.train_start
            )
            timeline = self._timeline(state, rows, first)
        return Past(
            expectation.restarted(channel, last.smoothers, raw, timeline.steps, self.params.relearn), {}
        ), timeline

    def _see(
        self,
        fitted: FittedChannel,
        raw: np.ndarray,
        timeline: Timeline,
        past: Past,
        state: FittedState,
        rows: Rows,
        asks_backbone: bool,
    ) -> Signals:
        """Forecast one channel's `raw` values (T,), and turn their errors into each term's signal."""
        params = self.params
        channel = fitted.channel
        numbers = np.arange(len(raw))
        in_training = numbers < (0 if rows.train_start is None else rows.train_start + state.training_rows)
        smoothed = self._smoothed(fitted, raw, timeline, past, state, relearns=in_training | params.relearn)
        forecasts = list(smoothed.forecasts)
        quick = forecasts[0]
        y = channel.scale.transformed(raw)
        idle = channel.idle(raw, timeline)
        is_adjacent = np.diff(timeline.steps, prepend=past.smoothers[0].time) < 1.5
        imputed = np.where(idle | (np.abs(y - quick.centre) <= params.fault * quick.spread), y, quick.centre)
        if asks_backbone and self.encoder:  # which counts rows, so it cannot know that some are absent
            wanted = is_adjacent & (len(raw) - numbers <= np.where(in_training, params.forecasts, params.new_forecasts))
            forecasts[0] = with_backbone(self.encoder, quick, past.before("imputed", imputed), wanted, params)
        openings = None
        if channel.shut:
            is_zero, openings = channel.shut.expecting_zero(raw, timeline.steps, past.openings)
            zero = channel.scale.transformed(np.zeros(1))
            forecasts = [each._replace(centre=np.where(is_zero, zero, each.centre)) for each in forecasts]
        expected = expectation.expected(channel, forecasts, timeline.holidays, params)
        is_exempt = idle | timeline.holidays
        new = {name: each.sizes(y) for name, each in zip(_OF_VALUES, expected, strict=False)}
        new["raw"] = raw
        new["imputed"] = imputed
        new["noise"] = np.where(is_exempt, 0, self._noise_signal(y, quick, fitted.usual_noise))
        new["flat"] = self._flat_signal(channel, raw, expected[-1], is_exempt, past)
        new["joined"] = np.where(is_adjacent & (y == imputed), y, np.nan)  # a window with a spike would be its echo
        if fitted.cycles:
            skipped = max(state.training_rows - params.calibration_rows, 0)
            ends = None if rows.train_start is None else numbers + 1 - rows.train_start - skipped
            new["shape"] = wrong_shape(fitted.cycles, past.before("joined", new["joined"]), len(raw), ends)
        return Signals(y, expected, {name: past.before(name, x) for name, x in new.items()}, smoothed, openings)

    def _smoothed(
        self,
        fitted: FittedChannel,
        raw: np.ndarray,
        timeline: Timeline,
        past: Past,
        state: FittedState,
        relearns: np.ndarray,
    ) -> Smoothed:
        """Run the smoothers over the rows, unless these are the training rows that `fit` has just smoothed."""
        known = fitted.in_training
        if known and relearns.all() and known.is_of(raw, timeline, past.smoothers):
            return known
        return expectation.forecast(fitted.channel, raw, timeline, past.smoothers, relearns, state.step, self.params)

    def _noise_signal(self, y: np.ndarray, quick: Forecast, usual: float) -> np.ndarray:
        """Return how much larger each row's error is than errors usually are, as about a standard normal."""
        roots = np.sqrt(np.minimum(np.abs(y - quick.centre) / quick.baseline_scale, self.params.fault))
        return np.nan_to_num((roots - _NOISE_MEAN) / _NOISE_DEVIATION - usual)

    def _flat_signal(
        self, channel: Channel, raw: np.ndarray, lasting: Expected, is_exempt: np.ndarray, past: Past
    ) -> np.ndarray:
        """Return for how many rows the value has stood still. Rows at which the season expects it do not count."""
        if channel.models[0].periods[1] > 1:
            tolerance = max(self.params.expected_still * channel.scale.unit, channel.grid)
            is_exempt = is_exempt | (np.abs(raw - channel.scale.restored(lasting.centre)) <= tolerance)
        before = [past.recent["raw"][-1], past.recent["flat"][-1]] if past.recent else [np.nan, 0]
        return standstill(raw, ~is_exempt, np.array(before))

    def _past(self, seen: Signals) -> Past:
        kept = self.params.model_context if self.encoder else self.params.lengths[-1]
        return Past(seen.smoothed.after, {name: x[-kept:].copy() for name, x in seen.signals.items()}, seen.openings)

    def score(self, state: FittedState, rows: Rows, explain: bool) -> Scores:
        count = len(rows)
        raw = rows.with_gaps()
        seen = []
        pasts = []
        for index, fitted in enumerate(state.channels):
            past, timeline = self._start(state, index, rows, raw[:, index])
            seen.append(self._see(fitted, raw[:, index], timeline, past, state, rows, True))
            pasts.append(past.recent)
        if state.relations:
            values = np.column_stack(
                [np.append(x.get("value", []), own) for x, own in zip(pasts, rows.values.T, strict=True)]
            )
            misfits = state.relations.misfits(values)[-count:] * (np.isfinite(raw).all(1) & ~timeline.holidays)[:, None]
            for index, (each, recent) in enumerate(zip(seen, pasts, strict=True)):
                each.signals.update(
                    value=values[:, index], relation=np.append(recent.get("relation", []), misfits[:, index])
                )
        rarities = self._rarities(state, seen, count)
        by_channel = np.max(list(rarities.values()), axis=0)
        by_term = {name: each.max(1) for name, each in rarities.items()}
        band = partial(self._band, state, seen, raw) if explain else None
        return Scores(by_channel.max(1), by_channel, by_term, band, [self._past(each) for each in seen])

    def _rarities(self, state: FittedState, seen: list[Signals], rows: int) -> dict[str, np.ndarray]:
        """Return for each term how rare each of the last `rows` is in each channel (rows, D)."""
        linear = self.params.linear_up_to
        by_term: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((rows, len(seen))))
        for index, (fitted, each) in enumerate(zip(state.channels, seen, strict=True)):
            for name, known in fitted.evidence.items():
                rarity = known.rarity(each.signals[name], rows, self.params.still_shows)
                by_term[name][:, index] = np.minimum(rarity, linear * (1 + np.log(np.maximum(rarity / linear, 1))))
        if "flat" in by_term:
            # The threshold allows for a test in each channel, but channels that freeze together are one test.
            is_frozen = np.column_stack([each.signals["flat"][-rows:] for each in seen]) > self.params.harmless_run
            is_frozen &= by_term["flat"] > 0
            by_term["flat"] += is_frozen * np.log(np.maximum(is_frozen.sum(1, keepdims=True), 1))
        return dict(by_term)

    def _band(self, state: FittedState, seen: list[Signals], raw: np.ndarray, threshold: float) -> np.ndarray:
        """Return where both expectations allow a value to be. A value that one of them flags gets that one's band."""
        linear = self.params.linear_up_to
        bands = []
        threshold = linear * math.exp(min(threshold / linear - 1, 50)) if threshold > linear else threshold
        for fitted, each, x in zip(state.channels, seen, raw.T, strict=True):
            own = []
            for name, (centre, spread, room) in zip(_OF_VALUES, each.expected, strict=False):
                limits = fitted.evidence[name].limits(each.signals[name], len(x), self.params.still_shows, threshold)
                own.append(np.vstack([centre, centre + room + np.clip(limits, -1e6, 1e6) * spread]))
            low = np.maximum(own[0][1], own[-1][1])
            high = np.minimum(own[0][2], own[-1][2])
            band = np.array([np.minimum(np.maximum(own[0][0], low), high), low, high])
            for one in own:
                band = np.where((each.y < one[1]) | (each.y > one[2]), one, band)
            band = fitted.channel.scale.restored(band)
            bands.append(np.maximum(band, np.where(x < 0, -np.inf, 0)) if fitted.channel.lowest == 0 else band)
        return np.stack(bands, 2)

    def stored(self, state: FittedState, train: Rows) -> Arrays:
        return flatten(replace(state, channels=[replace(x, in_training=None) for x in state.channels]), "state")

    def reach(self, state: FittedState) -> Reach:
        return Reach(0, 0)

    def threshold(self, state: FittedState, false_alarms: float) -> float:
        return math.log(self.params.tests * len(state.channels) / false_alarms)
