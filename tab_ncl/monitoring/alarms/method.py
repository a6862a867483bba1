"""The alarms as a method: each channel's signals are calibrated, and the rarest of them is the score.

No score depends on a later row. The stream state has all that later rows need, so any cut gives the same flags.
"""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.state import Arrays, flatten
from tab_ncl.monitoring.alarms import expectation
from tab_ncl.monitoring.alarms.band import band_of
from tab_ncl.monitoring.alarms.calibration import calibrated
from tab_ncl.monitoring.alarms.expectation import Channel, Timeline
from tab_ncl.monitoring.alarms.holidays import holiday_days
from tab_ncl.monitoring.alarms.learning import learn
from tab_ncl.monitoring.alarms.observing import Observed, Observer
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.signals import Relations
from tab_ncl.monitoring.alarms.state import FittedChannel, FittedState, Past
from tab_ncl.signal.calendar import DAY


class Alarms(Method[FittedState]):
    """`Ensemble-Alarms` or, with a backbone, `X+Alarms`."""

    state_type = FittedState
    stream_state_type = list[Past]
    remembers_rows = True
    forecasts = True

    @cached_property
    def params(self) -> Parameters:
        return self.recipe.parameters(Parameters)

    @property
    def refits_as_it_grows(self) -> bool:
        return self.params.relearn

    def fit(self, train: Rows) -> FittedState:
        """Choose each channel's model on all the rows, and then calibrate its signals on the latest ones."""
        params = self.params
        state = FittedState(channels=[], relations=None, origin=np.nan, step=None, training_rows=len(train), last=[])
        if train.times is not None and train.step:
            state = replace(state, origin=float(train.times[0]), step=train.step)
        raw = train.with_gaps()
        raw = np.where(np.isnan(raw).all(0), train.values, raw)  # a channel of nothing but gaps has its filled values
        whole_timeline = self._timeline(state, train, 0)
        channels = [learn(values, whole_timeline, state.step, params) for values in raw.T]

        skipped = max(len(train) - params.calibration_rows, 0)
        latest = train.cut(skipped)
        raw = raw[skipped:]
        timeline = self._timeline(state, latest, skipped)
        observer = Observer(state, latest.train_start, encoder=None, params=params)
        observed = []
        for channel, values in zip(channels, raw.T, strict=True):
            smoothers = channel.first
            if skipped:
                smoothers = expectation.restarted(channel, smoothers, values, timeline.steps, relearns=True)
            observed.append(observer.observe(FittedChannel(channel, {}), values, timeline, Past(smoothers, {})))
        relations = None
        if len(channels) > 1 and len(latest) >= params.relation_rows:
            relations = self._fit_relations(channels, observed, latest)

        fitted = []
        for channel, each, values in zip(channels, observed, raw.T, strict=True):
            fitted.append(calibrated(channel, each, values, timeline, state.step, params))
            each.signals["noise"] -= fitted[-1].usual_noise  # as in the later rows, which follow on from these
        if relations:  # later rows follow on from the misfits that scoring gives, and not from the held-out ones
            misfits = relations.misfits(latest.values) * _has_relations(raw, timeline)
            for each, misfit in zip(observed, misfits.T, strict=True):
                each.signals["relation"] = misfit
        return replace(state, channels=fitted, relations=relations, last=[self._past(each) for each in observed])

    def _fit_relations(self, channels: list[Channel], observed: list[Observed], rows: Rows) -> Relations:
        """Fit each channel to the others, and give each related one its held-out misfits as a signal."""
        pairs = zip(channels, observed, strict=True)
        imputed = np.column_stack([channel.scale.restored(each.signals["imputed"]) for channel, each in pairs])
        resolutions = np.array([channel.resolution for channel in channels])
        relations, misfits = Relations.of(imputed, resolutions, self.params)
        for index, each in enumerate(observed):
            each.signals["value"] = rows.values[:, index]
            if relations.related[index]:
                each.signals["relation"] = misfits[:, index]
        return relations

    def score(self, state: FittedState, rows: Rows, explain: bool) -> Scores:
        raw = rows.with_gaps()
        observer = Observer(state, rows.train_start, self.encoder, self.params)
        pasts = []
        observed = []
        for index, fitted in enumerate(state.channels):
            past, timeline = self._start(state, index, rows, raw[:, index])
            pasts.append(past)
            observed.append(observer.observe(fitted, raw[:, index], timeline, past))
        if state.relations:
            _add_relation_signals(state.relations, rows, _has_relations(raw, timeline), pasts, observed)

        term_scores = self._term_scores(state, observed, len(rows))
        by_channel = np.max(list(term_scores.values()), axis=0)
        return Scores(
            total=by_channel.max(1),
            by_channel=by_channel,
            by_term={term: scores.max(1) for term, scores in term_scores.items()},
            band=partial(self._band, state, observed, raw) if explain else None,
            stream_state=[self._past(each) for each in observed],
        )

    def _timeline(self, state: FittedState, rows: Rows, first_step: float) -> Timeline:
        """Return the rows' times and holidays. Without the rows' own times, their steps count on from `first_step`."""
        holidays = np.zeros(len(rows), bool)
        if rows.times is None or not state.step:
            return Timeline(first_step + np.arange(len(rows), dtype=float), None, holidays)
        if self.params.holidays and state.step <= DAY:  # a row that stands for more than a day is never a holiday
            holidays = np.isin(rows.times // DAY, holiday_days(self.params.holidays))
        return Timeline((rows.times - state.origin) / state.step, rows.times, holidays)

    def _start(self, state: FittedState, index: int, rows: Rows, raw: np.ndarray) -> tuple[Past, Timeline]:
        """Return the past that the channel `index` has before these rows, and the rows' times."""
        channel = state.channels[index].channel
        if rows.stream_state is not None:
            past = rows.stream_state[index]
            return past, self._timeline(state, rows, past.smoothers[0].time + 1)
        if rows.train_start == 0:
            return Past(channel.first, {}), self._timeline(state, rows, 0)

        last = state.last[index]
        next_step = last.smoothers[0].time + 1
        timeline = self._timeline(state, rows, next_step)
        follows_by_position = rows.train_start == -state.training_rows
        follows_by_time = timeline.seconds is not None and timeline.steps[0] == next_step
        if follows_by_position or follows_by_time:
            return last, timeline

        # The rows follow nothing that was seen, so the smoothers start afresh.
        if timeline.seconds is None:
            if rows.train_start is None:
                first_step = expectation.aligned_start(channel, last.smoothers[0], raw)
            else:
                first_step = -rows.train_start
            timeline = self._timeline(state, rows, first_step)
        smoothers = expectation.restarted(channel, last.smoothers, raw, timeline.steps, self.params.relearn)
        return Past(smoothers, {}), timeline

    def _past(self, observed: Observed) -> Past:
        """Return what later rows need of these."""
        kept = self.params.model_context if self.encoder else self.params.lengths[-1]
        recent = {name: signal[-kept:].copy() for name, signal in observed.signals.items()}
        return Past(observed.smoothed.after, recent, observed.openings)

    def _term_scores(self, state: FittedState, observed: list[Observed], rows: int) -> dict[str, np.ndarray]:
        """Return each term's scores (rows, D) for the last `rows`. A channel that lacks a term has zeros."""
        by_term: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((rows, len(observed))))
        for index, (fitted, each) in enumerate(zip(state.channels, observed, strict=True)):
            for term, evidence in fitted.evidence.items():
                log_periods = evidence.log_return_periods(each.signals[term], rows, self.params.still_shows)
                by_term[term][:, index] = self._as_scores(log_periods)
        if "flat" in by_term:
            # The threshold allows for a test in each channel, but channels that freeze together are one test.
            still_rows = np.column_stack([each.signals["flat"][-rows:] for each in observed])
            is_frozen = (still_rows > self.params.harmless_run) & (by_term["flat"] > 0)
            frozen_channels = np.maximum(is_frozen.sum(1, keepdims=True), 1)
            by_term["flat"] += np.where(is_frozen, np.log(frozen_channels), 0)
        return dict(by_term)

    def _as_scores(self, log_periods: np.ndarray) -> np.ndarray:
        """Return the log return periods, with very high ones compressed by a further logarithm."""
        limit = self.params.linear_up_to
        return np.minimum(log_periods, limit * (1 + np.log(np.maximum(log_periods / limit, 1))))

    def _as_log_period(self, score: float) -> float:
        """Invert `_as_scores`."""
        limit = self.params.linear_up_to
        if score <= limit:
            return score
        return limit * math.exp(min(score / limit - 1, 50))

    def _band(self, state: FittedState, observed: list[Observed], raw: np.ndarray, threshold: float) -> np.ndarray:
        """Return each cell's expected value, and the lowest and highest that stay under the threshold (3, T, D)."""
        log_period = self._as_log_period(threshold)
        channels = zip(state.channels, observed, raw.T, strict=True)
        return np.stack(
            [band_of(fitted, each, values, log_period, self.params) for fitted, each, values in channels], 2
        )

    def stored(self, state: FittedState, train: Rows) -> Arrays:
        channels = [replace(fitted, in_training=None) for fitted in state.channels]
        return flatten(replace(state, channels=channels), "state")

    def reach(self, state: FittedState) -> Reach:
        return Reach(0, 0)

    def threshold(self, state: FittedState, false_alarms: float) -> float:
        return math.log(self.params.tests * len(state.channels) / false_alarms)


def _has_relations(raw: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Return the rows (T, 1) in which the channels should fit each other: those without a gap, on ordinary days."""
    return (np.isfinite(raw).all(1) & ~timeline.holidays)[:, None]


def _add_relation_signals(
    relations: Relations, rows: Rows, counted: np.ndarray, pasts: list[Past], observed: list[Observed]
) -> None:
    """Give each channel its misfit to the others as a signal, which is 0 in the rows that are not `counted`."""
    values = np.column_stack([past.followed_by("value", own) for past, own in zip(pasts, rows.values.T, strict=True)])
    misfits = relations.misfits(values)[-len(rows) :] * counted
    for index, (past, each) in enumerate(zip(pasts, observed, strict=True)):
        each.signals["value"] = values[:, index]
        each.signals["relation"] = past.followed_by("relation", misfits[:, index])
