"""The alarms as a method: each channel's signals, their calibration, and the rarest of them as the score.

No score depends on a later row. All that later rows need is carried, so any way of cutting them gives the same flags.
"""

import math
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
from tab_ncl.monitoring.alarms.smoother import State
from tab_ncl.signal.calendar import DAY
from tab_ncl.signal.levels import grid_of
from tab_ncl.signal.neighbours import Reference

_OF_VALUES = ("spike", "level")  # the errors of the quick and of the lasting expectation, which make up the band
_NOISE_MEAN, _NOISE_DEVIATION = 0.82, 0.35  # of the root of a standard normal's size


@dataclass(frozen=True)
class Past:
    """Of one channel."""

    smoothers: list[State]
    recent: Arrays
    """The last rows of each signal, and of the values that signals are made from."""


@dataclass(frozen=True)
class Watched:
    channel: Channel
    evidence: dict[str, Evidence]
    cycles: Reference | None
    usual_noise: float
    in_training: Smoothed | None = None
    """The training part, which a file that is its own reference would smooth twice. It is not saved."""


@dataclass(frozen=True)
class Learnt:
    channels: list[Watched]
    relations: Relations | None
    origin: float
    """The time of the first training row. NaN if it had none."""
    step: float | None
    training_rows: int
    last: list[Past]


class Seen(NamedTuple):
    """Some rows of one channel. Each signal has the recent rows before them too."""

    y: np.ndarray
    expected: list[Expected]
    signals: Arrays
    smoothed: Smoothed


class Alarms(Method[Learnt]):
    state_type, carried_type = Learnt, list[Past]
    remembers_rows = forecasts = True

    @cached_property
    def tuned(self) -> Parameters:
        return self.recipe.parameters(Parameters)

    def fit(self, train: Rows) -> Learnt:
        tuned, raw, step = self.tuned, train.with_gaps(), train.step if train.times is not None else None
        state = Learnt(
            [], None, float(train.times[0]) if train.times is not None and step else np.nan, step, len(train), []
        )
        raw = np.where(np.isnan(raw).all(0), train.values, raw)
        channels = [expectation.learn(x, self._timeline(state, train, 0), step, tuned) for x in raw.T]
        latest = train.cut(skipped := max(len(train) - tuned.calibration_rows, 0))
        timeline, seen = self._timeline(state, latest, skipped), []
        for channel, x in zip(channels, raw[skipped:].T, strict=True):
            start = expectation.restarted(channel, channel.first, x, timeline.steps, True) if skipped else channel.first
            seen.append(self._see(Watched(channel, {}, None, 0), x, timeline, Past(start, {}), state, latest, False))
        relations, watched = None, []
        if len(channels) > 1 and len(latest) >= tuned.relation_rows:
            mended = np.column_stack(
                [x.scale.restored(each.signals["mended"]) for x, each in zip(channels, seen, strict=True)]
            )
            relations, misfits = Relations.of(mended, np.array([each.grid for each in channels]), tuned)
            for index in range(len(channels)):
                seen[index].signals["value"] = latest.values[:, index]
                seen[index].signals.update({"relation": misfits[:, index]} if relations.related[index] else {})
        for channel, each, x in zip(channels, seen, raw[skipped:].T, strict=True):
            watched.append(self._calibrated(channel, each, x, timeline, step))
        if relations:  # later rows follow on from the misfits that scoring gives, and not from the held-out ones
            known = np.isfinite(raw[skipped:]).all(1) & ~timeline.holidays
            for each, misfit in zip(seen, relations.misfits(latest.values).T, strict=True):
                each.signals["relation"] = misfit * known
        return replace(state, channels=watched, relations=relations, last=[self._past(each) for each in seen])

    def _calibrated(
        self, channel: Channel, seen: Seen, raw: np.ndarray, timeline: Timeline, step: float | None
    ) -> Watched:
        tuned, known, first = self.tuned, np.isfinite(raw), channel.first[0]
        warm = known & (
            timeline.steps > first.time + first.warming
        )  # errors on the cycles that were fitted are too small
        normal = {name: x[warm if warm.any() else known] for name, x in seen.signals.items()}
        lengths = [
            n for n in tuned.lengths if not step or n * step <= tuned.longest_days * DAY or n <= tuned.lengths[1]
        ]
        at_rest = np.mean(raw[known] == np.median(raw[known]))
        habit = max(
            int(len(raw) / (tuned.habit_days * DAY / step if step else tuned.habit_rows)), tuned.fewest_of_a_habit
        )
        usual_noise, slow_rows = float(normal["noise"].mean()), bool(step and step >= DAY)
        seen.signals["noise"] -= usual_noise
        found = {"spike": evidence.of_steps(normal["spike"], slow_rows, at_rest > 0.5, tuned)}
        if "level" in normal:
            found["level"] = evidence.of_means(
                normal["level"],
                lengths,
                1,
                tuned.lasting_doubt if channel.by_calendar else tuned.noise_doubt,
                habit,
                tuned,
            ).weighted(tuned.daily_weight if slow_rows else 1)
        if "relation" in normal:
            found["relation"] = evidence.of_means(normal["relation"], lengths, 1, tuned.noise_doubt, habit, tuned)
        found["noise"] = evidence.of_means(
            normal["noise"] - usual_noise, lengths, tuned.lengths[2], tuned.noise_doubt, habit, tuned
        )
        if grid_of(raw[known]) and at_rest < tuned.resting:
            found["flat"] = evidence.of_sizes(seen.signals["flat"], 0, tuned.harmless_run).weighted(tuned.flat_weight)
        if cycles := None if channel.by_calendar else cycles_of(seen.signals["mended"], tuned):
            distances = wrong_shape(cycles, seen.signals["mended"], len(raw), np.arange(len(raw)) + 1)
            found["shape"] = evidence.of_sizes(distances, cycles.length // 2, tuned.smallest_distance)
        return Watched(channel, found, cycles, usual_noise, seen.smoothed)

    def _timeline(self, state: Learnt, rows: Rows, first: float) -> Timeline:
        """Without the rows' own times, their steps count on from `first`."""
        seconds, holidays = rows.times if state.step else None, np.zeros(len(rows), bool)
        if seconds is None or not state.step:
            return Timeline(first + np.arange(len(rows), dtype=float), None, holidays)
        if self.tuned.holidays and state.step <= DAY:  # a row that stands for more than a day is never one
            holidays = np.isin(seconds // DAY, holiday_days(self.tuned.holidays))
        return Timeline((seconds - state.origin) / state.step, seconds, holidays)

    def _start(self, state: Learnt, index: int, rows: Rows, raw: np.ndarray) -> tuple[Past, Timeline]:
        channel, last = state.channels[index].channel, state.last[index]
        if rows.carried is None and rows.train_start == 0:
            return Past(channel.first, {}), self._timeline(state, rows, 0)
        past = last if rows.carried is None else rows.carried[index]
        timeline = self._timeline(state, rows, following := past.smoothers[0].time + 1)
        follows = rows.train_start == -state.training_rows or (
            timeline.seconds is not None and timeline.steps[0] == following
        )
        if rows.carried is not None or follows:
            return past, timeline
        if timeline.seconds is None:
            first = (
                expectation.aligned_start(channel, last.smoothers[0], raw)
                if rows.train_start is None
                else -rows.train_start
            )
            timeline = self._timeline(state, rows, first)
        return Past(
            expectation.restarted(channel, last.smoothers, raw, timeline.steps, self.tuned.relearn), {}
        ), timeline

    def _see(
        self,
        watched: Watched,
        raw: np.ndarray,
        timeline: Timeline,
        past: Past,
        state: Learnt,
        rows: Rows,
        asks_backbone: bool,
    ) -> Seen:
        tuned, channel, numbers = self.tuned, watched.channel, np.arange(len(raw))
        in_training = numbers < (0 if rows.train_start is None else rows.train_start + state.training_rows)
        smoothed, relearns = watched.in_training, in_training | tuned.relearn
        if not (smoothed and relearns.all() and smoothed.is_of(raw, timeline, past.smoothers)):
            smoothed = expectation.forecast(channel, raw, timeline, past.smoothers, relearns, state.step, tuned)
        forecasts = list(smoothed.forecasts)
        y, quick = channel.scale.transformed(raw), forecasts[0]
        new = {"mended": np.where(np.abs(y - quick.centre) <= tuned.fault * quick.spread, y, quick.centre)}
        mended = np.append(past.recent.get("mended", []), new["mended"])
        adjacent = np.diff(timeline.steps, prepend=past.smoothers[0].time) < 1.5
        if asks_backbone and self.encoder:  # which counts rows, so it cannot know that some are absent
            wanted = adjacent & (len(raw) - numbers <= np.where(in_training, tuned.forecasts, tuned.new_forecasts))
            forecasts[0] = with_backbone(self.encoder, quick, mended, wanted, tuned)
        expected = expectation.expected(channel, forecasts, timeline.holidays, tuned)
        new |= {name: each.sizes(y) for name, each in zip(_OF_VALUES, expected, strict=False)}
        roots = np.sqrt(np.minimum(np.abs(y - quick.centre) / quick.calm, tuned.fault))
        new["noise"] = (
            np.nan_to_num((roots - _NOISE_MEAN) / _NOISE_DEVIATION - watched.usual_noise) * ~timeline.holidays
        )
        seasonal = channel.models[0].periods[1] > 1
        as_expected = np.abs(raw - channel.scale.restored(expected[-1].centre)) <= max(
            tuned.expected_still * channel.scale.unit, channel.grid
        )
        before = np.array([past.recent[name][-1] for name in ("raw", "flat")] if past.recent else [np.nan, 0])
        new |= {"raw": raw, "flat": standstill(raw, ~((seasonal & as_expected) | timeline.holidays), before)}
        new["joined"] = np.where(adjacent & (y == new["mended"]), y, np.nan)  # a window with a spike would be its echo
        if watched.cycles:
            skipped = max(state.training_rows - tuned.calibration_rows, 0)
            ends = None if rows.train_start is None else numbers + 1 - rows.train_start - skipped
            joined = np.append(past.recent.get("joined", []), new["joined"])
            new["shape"] = wrong_shape(watched.cycles, joined, len(raw), ends)
        return Seen(y, expected, {name: np.append(past.recent.get(name, []), x) for name, x in new.items()}, smoothed)

    def _past(self, seen: Seen) -> Past:
        kept = self.tuned.model_context if self.encoder else self.tuned.lengths[-1]
        return Past(seen.smoothed.after, {name: x[-kept:].copy() for name, x in seen.signals.items()})

    def score(self, state: Learnt, rows: Rows, explain: bool) -> Scores:
        tuned, count, raw, seen, pasts = self.tuned, len(rows), rows.with_gaps(), [], []
        for index, watched in enumerate(state.channels):
            past, timeline = self._start(state, index, rows, raw[:, index])
            seen.append(self._see(watched, raw[:, index], timeline, past, state, rows, True))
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
        by_channel, by_term = np.zeros(raw.shape), dict[str, np.ndarray]()
        for index, (watched, each) in enumerate(zip(state.channels, seen, strict=True)):
            for name, known in watched.evidence.items():
                rarity = known.rarity(each.signals[name], count, tuned.still_shows)
                rarity = np.minimum(
                    rarity, tuned.linear_up_to * (1 + np.log(np.maximum(rarity / tuned.linear_up_to, 1)))
                )
                by_channel[:, index] = np.maximum(by_channel[:, index], rarity)
                by_term[name] = np.maximum(by_term.get(name, 0), rarity)
        band = partial(self._band, state, seen, raw) if explain else None
        return Scores(by_channel.max(1), by_channel, by_term, band, [self._past(each) for each in seen])

    def _band(self, state: Learnt, seen: list[Seen], raw: np.ndarray, threshold: float) -> np.ndarray:
        """Where both expectations allow a value to be. A value that one of them flags gets that one's band."""
        linear, bands = self.tuned.linear_up_to, []
        threshold = linear * math.exp(min(threshold / linear - 1, 50)) if threshold > linear else threshold
        for watched, each, x in zip(state.channels, seen, raw.T, strict=True):
            own = []
            for name, (centre, spread, room) in zip(_OF_VALUES, each.expected, strict=False):
                limits = watched.evidence[name].limits(each.signals[name], len(x), self.tuned.still_shows, threshold)
                own.append(np.vstack([centre, centre + room + np.clip(limits, -1e6, 1e6) * spread]))
            low, high = np.maximum(own[0][1], own[-1][1]), np.minimum(own[0][2], own[-1][2])
            band = np.array([np.minimum(np.maximum(own[0][0], low), high), low, high])
            for one in own:
                band = np.where((each.y < one[1]) | (each.y > one[2]), one, band)
            band = watched.channel.scale.restored(band)
            bands.append(np.maximum(band, np.where(x < 0, -np.inf, 0)) if watched.channel.lowest == 0 else band)
        return np.stack(bands, 2)

    def stored(self, state: Learnt, train: Rows) -> Arrays:
        return flatten(replace(state, channels=[replace(x, in_training=None) for x in state.channels]), "state")

    def reach(self, state: Learnt) -> Reach:
        return Reach(0, 0)

    def threshold(self, state: Learnt, false_alarms: float) -> float:
        return math.log(self.tuned.tests * len(state.channels) / false_alarms)
