"""Feeding the tables of one source to the monitors of its series."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from warnings import catch_warnings, warn

import numpy as np
import pandas as pd

from tab_ncl.detectors.inputs import require_moderate
from tab_ncl.detectors.stream import Judged
from tab_ncl.errors import TabNclError, failure
from tab_ncl.monitoring.file_parts import finished_rows, judged_in_parts
from tab_ncl.monitoring.findings import Findings, places_of, vanishing
from tab_ncl.monitoring.monitor import Monitor, SeriesState
from tab_ncl.monitoring.request import DEFAULT_DETECTOR
from tab_ncl.monitoring.roster import Roster
from tab_ncl.monitoring.sources import read_table
from tab_ncl.monitoring.steering import Rules, ignored_rows, instant_of, read_spans
from tab_ncl.monitoring.timing import report_irregular_steps, resampled
from tab_ncl.reading.options import training_rows
from tab_ncl.reading.table import Table

Say = Callable[[str], None]
_LONGEST_PAUSE = 100  # steps after the history, beyond which a file that is only looked at is of another period


class Watch:
    def __init__(self, roster: Roster, say: Say) -> None:
        self.roster, self.request, self.say, self._said = roster, (request := roster.request), say, set[str]()
        self.monitors, self.detector = roster.monitors, roster.detector
        self._waiting: dict[str, pd.DataFrame] = {}
        """Where each series' rows without a score belong in the output."""
        self._rules = Rules(request.only, request.min_change)
        self._spans = None if request.ignore is None else read_spans(request.ignore)
        self._resumes_after = {name: each.state.last_instant for name, each in self.monitors.items()}
        if (request.relearn or request.holidays or self._rules != Rules()) and not self.detector.method_.forecasts:
            needing = "--relearn, --holidays, --only and --min-change"
            raise TabNclError(f"{needing} need a detector that forecasts, such as {DEFAULT_DETECTOR}.")
        say(f"Detector: {self.detector.spec.name}{f', from {request.load}' if request.load else ''}.")

    def read(self, data: Any) -> Table:
        """A file, a frame, an array or some lines, as the source was read before. It settles what was still open."""
        table = read_table(data, self.request.reading, self.roster.reading)
        self.roster.reading = table.reading
        return table

    def require_known(self, table: Table) -> None:
        """Raise now whatever `feed` would raise about these rows, after it had taken some of them."""
        if new := [name for name in table.each_series() if name not in self.monitors]:
            raise TabNclError(f"The series {new[0]!r} is not in the saved file, and only a file can add one.")
        if table.channels.shape[1] != (trained := self.detector.fit_.training.channels):
            raise TabNclError(f"It has {table.channels.shape[1]} channel(s), not {trained}.")
        require_moderate(table.channels.to_numpy())

    def feed(self, table: Table, training: Table | None = None, piped: bool = False) -> list[Findings]:
        """What is found in each series: in all its rows or, if `piped`, in those whose scores are now final."""
        request, every_series, found = self.request, table.each_series(), []
        shared = self.monitors.get("") if table.ids is not None else None
        if (shared and request.save) or (table.ids is None and self.monitors and "" not in self.monitors):
            held, given = ("one series", "several") if shared else ("several series", "one, with no name")
            raise TabNclError(f"{request.load} holds {held}, but these rows hold {given}; --id-column may settle it.")
        normal = {} if training is None else training.each_series()
        for name, series in every_series.items():
            if name and not np.isfinite(series.channels.to_numpy()).any() and name not in self.monitors:
                warn(f"The series {name!r} holds no numbers, and is left out.", stacklevel=2)
                continue
            if normal and name not in normal and "" not in normal:
                raise TabNclError(f"The training file has no series {name!r}.")
            if shared:
                self.monitors[name] = shared.copy()
            with self._blaming(name):
                found += (
                    self._from_pipe(name, series)
                    if piped
                    else [self._from_file(name, series, normal.get(name, normal.get("")))]
                )
        if shared:
            del self.monitors[""]
        return found

    def _adopt(self, name: str, monitor: Monitor, series: Table) -> None:
        request, self.monitors[name] = self.request, monitor
        self.roster.ids[name] = {} if series.ids is None else series.ids.iloc[:1].astype(object).to_dict("records")[0]
        if request.false_alarms is not None or request.threshold is not None:  # they replace what was saved
            monitor.state.false_alarms, monitor.state.threshold = request.false_alarms, request.threshold

    def _from_pipe(self, name: str, series: Table) -> list[Findings]:
        self._adopt(name, monitor := self.monitors[name], series)
        if (
            (clock := series.clock)
            and not clock.only_times_of_day
            and (last := self._resumes_after.get(name)) is not None
        ):
            if (seen := clock.instants <= last).any():
                warn("Rows that the saved history already has are passed over.", stacklevel=2)
            if not len((series := series.rows(np.flatnonzero(~seen))).channels):
                return []
        series = monitor.in_time_order(series, sort=False)
        self._waiting[name] = pd.concat([self._waiting.get(name), places_of(series)])
        return self._released(name, monitor.feed(series, ignored_rows(self._spans, series), final=False))

    def _from_file(self, name: str, series: Table, train: Table | None) -> Findings:
        request, monitor, own_rows = self.request, self.monitors.get(name), 0
        if not (holds_training := monitor is None and train is None):
            monitor = monitor or self._trained_on(self._evened(train.in_time_order()))  # type: ignore[union-attr]
        series = self._evened(monitor.in_time_order(series, sort=True) if monitor else series.in_time_order())
        ignored, clock = ignored_rows(self._spans, series), series.clock
        over = finished_rows(series, request.until, monitor)
        if monitor is None:
            own_rows = min(
                over if request.train_size is None else training_rows(request.train_size, len(ignored)), over
            )
            monitor = self._fitted(series.rows(np.arange(own_rows or len(ignored))), request.train_size is not None)
        self._adopt(name, monitor, series)
        # Without timestamps, only saving the advanced state shows that the files are meant to follow each other.
        chained, before, old = bool(request.load and request.save), monitor.state.last_written, 0
        if clock and clock.before is not None and not holds_training:
            if old := int(np.searchsorted(clock.instants, clock.before, "right")):
                self._say_once("Rows that the history already has are scored, but are not added to it.")
        elif not (holds_training or chained):
            monitor.restart(series)
        if old < len(ignored) and len(monitor.stream.history):
            self._say_once(f"Going on from the {'saved history' if request.load else 'training file'}.")
        judged = self._flagged(judged_in_parts(monitor, series, ignored, slice(old, over), own_rows), monitor)
        if "band" in judged:  # a period that is not over has yet to reach its total
            judged["flag"][over:] &= Rules("rise").allow(judged)[over:]
        judged["in event"] = judged["flag"] & (np.arange(len(ignored)) >= old * chained)
        if (
            clock
            and clock.before is not None
            and not chained
            and clock.instants[0] - clock.before > _LONGEST_PAUSE * (monitor.state.step or np.inf)
        ):
            judged["flag"][0] = judged["score"][0] > monitor.threshold  # the time between is no fault of this row
        if request.train_size is not None and holds_training:
            _doubt_training(monitor, judged["score"][:own_rows], series)
        channels = (series.has_header and monitor.stream.fit.channels) or list(series.channels)
        shown = own_rows * (request.train_size is not None)
        return Findings(
            name, self.roster.ids[name], places_of(series), judged, monitor.threshold, channels, series, shown, before
        )

    def _flagged(self, judged: Judged, monitor: Monitor) -> Judged:
        """With the final flags. A threshold of the user's own flags by the score alone."""
        by_score = monitor.state.threshold is not None
        flags = (
            judged["score"] > monitor.threshold if by_score else judged["flag"] | np.isinf(judged["observed"]).any(1)
        )
        flags = (flags & self._rules.allow(judged)) | (judged["missing"].any(1) & (not by_score))
        return judged | {"flag": flags & ~judged["ignored"]}

    def _trained_on(self, train: Table) -> Monitor:
        monitor = self._fitted(train, stated=True)
        with catch_warnings(action="ignore"):
            scores = monitor.feed(train, ignored_rows(self._spans, train), True, len(train.channels))["score"]
        _doubt_training(monitor, scores, train)
        return monitor

    def _fitted(self, train: Table, stated: bool) -> Monitor:
        request, known = self.request, next((each.state for each in self.monitors.values()), SeriesState())
        if request.load:
            self._say_once("A series that is new is its own reference.")
        elif stated:
            source = "--train" if request.train is not None else "--train-size"
            self._say_once(f"Training on the {len(train.channels):,} rows of {source}.", "training")
        else:
            self._say_once("The whole file is its own reference; --train or --train-size would state a normal part.")
        method = self.roster.steered(self.detector, None if "relearn" in request.settings else not stated).method_
        monitor = Monitor.fitted(
            method, train, ignored_rows(self._spans, train), known.step, not request.reading.channels
        )
        monitor.state.false_alarms, monitor.state.threshold = known.false_alarms, known.threshold
        monitor.is_own_reference = not stated
        return monitor

    def _evened(self, series: Table) -> Table:
        if self.request.resample:
            return resampled(series, self.request.resample)
        report_irregular_steps(series.clock)
        return series

    def _released(self, name: str, judged: Judged) -> list[Findings]:
        monitor, waiting, count = self.monitors[name], self._waiting[name], len(judged["score"])
        self._waiting[name], fit = waiting[count:], monitor.stream.fit
        channels = fit.channels or [f"column {n + 1}" for n in range(fit.training.channels)]
        return (
            [
                Findings(
                    name,
                    self.roster.ids[name],
                    waiting[:count],
                    self._flagged(judged, monitor),
                    monitor.threshold,
                    channels,
                )
            ]
            if count
            else []
        )

    def flush(self) -> list[Findings]:
        """For the rows that still wait, as if their series ended here."""
        return [found for name in self._waiting for found in self._released(name, self.monitors[name].flush())]

    def vanished(self, found: list[Findings]) -> list[dict[str, Any]]:
        """An event for each series that has newly fallen silent: before `--until`, or else while the others went on."""
        clocks = [each.table.clock for each in found if each.table and each.table.clock and each.table.clock.dated]
        events, until = [], self.request.until
        for name, monitor in self.monitors.items() if clocks else ():
            state, clock = monitor.state, max(clocks, key=lambda each: each.instants[-1])
            if state.step and state.last_instant is not None and not state.has_vanished and (name or until):
                due = clock.instants[-1] if until is None else instant_of(until, clock) - state.step
                own = [x.table.clock.instants[-1] for x in found if x.name == name and x.table and x.table.clock]
                last, usual = max([state.last_instant, *own]), state.absences.longest_usual(state.step)
                state.has_vanished = bool((due - last) / state.step > usual + 0.9)
                events += [vanishing(self.roster.ids[name], last + state.step, due, clock)] * state.has_vanished
        return events

    def _say_once(self, sentence: str, topic: str | None = None) -> None:
        if (topic or sentence) not in self._said:
            self._said.add(topic or sentence)
            self.say(sentence)

    @contextmanager
    def _blaming(self, series: str) -> Iterator[None]:
        try:
            yield
        except TabNclError as error:
            if not series:
                raise
            raise TabNclError(f"In the series {series!r}: {error}") from error
        except Exception as error:  # plugins raise what they like
            if self.request.debug:
                raise
            raise failure(f"{self.detector.spec.name} failed on this series with", error) from error


def _doubt_training(monitor: Monitor, scores: np.ndarray, train: Table) -> None:
    if scores.max() > monitor.stream.fit.threshold_for(1e-3 / len(scores), new_rows=False):
        row = train.channels.index[scores.argmax()]
        warn(f"The training part seems to hold an anomaly, near its row {row} (from 0).", stacklevel=2)
