"""Feeding the tables of one source to the monitors of its series."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from warnings import catch_warnings, warn

import numpy as np
import pandas as pd

from tab_ncl.detectors.inputs import require_moderate
from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.errors import TabNclError, failure
from tab_ncl.monitoring.file_parts import FilePlan, finished_rows, judged_in_parts
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.monitor import Monitor, SeriesState
from tab_ncl.monitoring.monitor_store import MonitorStore
from tab_ncl.monitoring.request import DEFAULT_DETECTOR
from tab_ncl.monitoring.schedule import absences
from tab_ncl.monitoring.series_result import SeriesResult, places_of, vanishing
from tab_ncl.monitoring.sources import read_table
from tab_ncl.monitoring.steering import Rules, ignored_rows, instant_of, read_spans
from tab_ncl.monitoring.timing import OpenStep, report_irregular_steps, resampled
from tab_ncl.reading.options import Dialect, training_rows
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock, as_clock
from tab_ncl.reading.zones import in_zone

Say = Callable[[str], None]
_EARLY_BY = 0.1  # of a step: a row that is due so soon counts as due
_LONGEST_PAUSE = 100  # steps after the history, beyond which a file that is only looked at is of another period


class DetectionSession:
    def __init__(self, store: MonitorStore, say: Say) -> None:
        request = store.request
        self.store = store
        self.request = request
        self.say = say
        self._said = set[str]()
        self.monitors = store.monitors
        self.detector = store.detector
        self._waiting: dict[str, pd.DataFrame] = {}
        """Where each series' rows without a score belong in the output."""
        self._rules = Rules(request.only, request.min_change, request.min_size)
        self._spans = None if request.ignore is None else read_spans(request.ignore)
        # Without timestamps, only saving the advanced state shows that the files are meant to follow each other.
        self._is_chained = bool(request.load and request.save)
        self._resumes_after = {name: each.state.last_instant for name, each in self.monitors.items()}
        if (request.relearn or request.holidays or self._rules != Rules()) and not self.detector.method_.forecasts:
            needing = "--relearn, --holidays, --only, --min-change and --min-size"
            raise TabNclError(f"{needing} need a detector that forecasts, such as {DEFAULT_DETECTOR}.")
        say(f"Detector: {self.detector.spec.name}{f', from {request.load}' if request.load else ''}.")

    def read(self, data: Any) -> Table:
        """Read a file, a frame, an array or some lines, as the source was read before.

        This settles what was still open.
        """
        table = read_table(data, self.request.read_options, self.store.dialect)
        self.store.dialect = table.dialect
        return table

    def require_known(self, table: Table) -> None:
        """Raise now whatever `feed` would raise about these rows, after it had taken some of them."""
        new = [name for name in table.each_series() if name not in self.monitors]
        if new:
            raise TabNclError(f"The series {new[0]!r} is not in the saved file, and only a file can add one.")
        if table.channels.shape[1] != (trained := max(each.stream.history.channels for each in self.monitors.values())):
            raise TabNclError(f"It has {table.channels.shape[1]} channel(s), not {trained}.")
        require_moderate(table.channels.to_numpy())

    def feed(self, table: Table, training: Table | None = None, piped: bool = False) -> list[SeriesResult]:
        """Return what is found in each series: in all its rows or, if `piped`, in those whose scores are now final."""
        request = self.request
        every_series = table.each_series()
        found = []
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
            train = normal.get(name, normal.get(""))
            if name and series.has_header:
                series, train = self._with_its_own_channels(name, series, train)
            with self._blaming(name):
                found += self._from_pipe(name, series) if piped else [self._from_file(name, series, train)]
        if shared:
            del self.monitors[""]
        return found

    def _with_its_own_channels(self, name: str, series: Table, train: Table | None) -> tuple[Table, Table | None]:
        """Leave out the channels that this series lacks, as one host of several may lack a GPU."""
        if name in self.monitors:
            own = self.monitors[name].stream.fit.channels or list(series.channels)
            if not set(own) <= set(series.channels):
                return series, train  # its monitor says what is missing
        else:
            own = list((train or series).channels.dropna(axis=1, how="all"))
        lacking = [channel for channel in series.channels if channel not in own]
        if not lacking:
            return series, train
        if name not in self.monitors or series.channels[lacking].notna().any(axis=None):
            warn(f"The series {name!r} has no values of {lacking} to learn from, so it goes without.", stacklevel=2)
        series = replace(series, channels=series.channels.drop(columns=lacking))
        return series, train and replace(train, channels=train.channels[own])

    def _adopt(self, name: str, monitor: Monitor, series: Table) -> None:
        request = self.request
        self.monitors[name] = monitor
        self.store.ids[name] = {} if series.ids is None else series.ids.iloc[:1].astype(object).to_dict("records")[0]
        if request.false_alarms is not None or request.threshold is not None:  # they replace what was saved
            monitor.state.false_alarms = request.false_alarms
            monitor.state.threshold = request.threshold

    def _from_pipe(self, name: str, series: Table) -> list[SeriesResult]:
        monitor = self.monitors[name]
        clock = series.clock
        self._adopt(name, monitor, series)
        if name not in self._waiting:
            monitor.forget_strays(series)
            self._resumes_after[name] = monitor.state.last_instant
        last = self._resumes_after.get(name)
        if clock and not clock.only_times_of_day and last is not None:
            is_late = monitor.state.arrivals.are_late(clock.instants)
            is_seen = (clock.instants <= last) & ~is_late
            if is_late.any() and monitor.state.step:
                monitor.state.arrivals.fill(clock.instants[is_late], monitor.state.step)
            if is_seen.any():
                warn("Rows that the saved history already has are passed over.", stacklevel=2)
            if is_seen.all():
                return []
            series = series.rows(np.flatnonzero(~is_seen))
        series = monitor.in_time_order(series, sort=False)
        self._waiting[name] = pd.concat([self._waiting.get(name), places_of(series)])
        return self._released(name, monitor.feed(series, ignored_rows(self._spans, series), final=False))

    def _from_file(self, name: str, series: Table, train: Table | None) -> SeriesResult:
        """Plan what each row is for, fit if there is no monitor yet, score, and flag."""
        monitor = self.monitors.get(name)
        if monitor is None and train is not None:
            monitor = self._trained_on(self._evened(train.in_time_order(), None)[0])
        plan = self._planned(series, monitor)
        if monitor is None:
            own_part = plan.series.rows(np.arange(plan.training_rows or len(plan.ignored)))
            monitor = self._fitted(own_part, stated=self.request.train_size is not None)
        elif not plan.follows_history:
            monitor.restart(plan.series)
        self._adopt(name, monitor, plan.series)
        written_before = monitor.state.last_written
        judged = self._file_flags(self._scored(plan, monitor), plan, monitor)
        stated_rows = plan.training_rows if self.request.train_size is not None else 0
        if stated_rows:
            _doubt_training(monitor, judged.score[:stated_rows], plan.series)
        channels = (series.has_header and monitor.stream.fit.channels) or list(series.channels)
        ids = self.store.ids[name]
        places = places_of(plan.series)
        found = SeriesResult(
            name, ids, places, judged, monitor.threshold, channels, plan.series, stated_rows, written_before
        )
        return self._joined_to_open_event(found, plan, monitor)

    def _planned(self, series: Table, monitor: Monitor | None) -> FilePlan:
        request = self.request
        if monitor:
            monitor.forget_strays(series)
            series = monitor.in_time_order(series, sort=True)
        else:
            series = series.in_time_order()
        series, open_step = self._evened(series, monitor.state.open_step if monitor else None)
        rows = len(series.channels)
        clock = series.clock
        finished = finished_rows(series, request.until, monitor)
        if open_step and request.save:
            finished = min(finished, rows - 1)
        plan = FilePlan(series, ignored_rows(self._spans, series), finished, np.zeros(rows, bool), open_step)
        if monitor is None:
            stated = finished if request.train_size is None else training_rows(request.train_size, rows)
            return replace(plan, training_rows=min(stated, finished))
        if clock and clock.before is not None:
            earlier = int(np.searchsorted(clock.instants, clock.before, "right"))
            is_seen = (np.arange(rows) < earlier) & ~monitor.state.arrivals.are_late(clock.instants)
            return replace(plan, earlier_rows=earlier, is_seen=is_seen, follows_history=True)
        return replace(plan, follows_history=self._is_chained)

    def _scored(self, plan: FilePlan, monitor: Monitor) -> JudgedRows:
        state = monitor.state
        clock = plan.series.clock
        if plan.is_seen.any():
            self._say_once("Rows that the history already has are scored, but are not added to it.")
        if plan.earlier_rows < len(plan.ignored) and len(monitor.stream.history):
            self._say_once(f"Going on from the {'saved history' if self.request.load else 'training file'}.")
        judged = judged_in_parts(monitor, plan)
        if clock and state.step and not plan.is_seen[: plan.earlier_rows].all():
            self._say_once("Rows that arrived late are scored and raise events, but teach nothing.")
            state.arrivals.fill(clock.instants[: plan.earlier_rows], state.step)
        if plan.earlier_rows < len(plan.ignored):
            state.open_step = plan.open_step
        return judged

    def _file_flags(self, judged: JudgedRows, plan: FilePlan, monitor: Monitor) -> JudgedRows:
        """Return the rows with the final `flag`, and `in_event` for the flags that are news."""
        judged = self._flagged(judged, monitor)
        flags = judged.flag
        clock = plan.series.clock
        if judged.band is not None:  # a period that is not over has yet to reach its total
            flags[plan.finished_rows :] &= Rules("rise").allow(judged)[plan.finished_rows :]
        if self._is_chained:
            return replace(judged, in_event=flags & ~plan.is_seen)
        in_event = flags.copy()
        pause = clock.instants[0] - clock.before if clock and clock.before is not None else 0
        if pause > _LONGEST_PAUSE * (monitor.state.step or np.inf):
            flags[0] = judged.score[0] > monitor.threshold  # the time between is no fault of this row
        return replace(judged, in_event=in_event)

    def _joined_to_open_event(self, found: SeriesResult, plan: FilePlan, monitor: Monitor) -> SeriesResult:
        """Mark the first event if it goes on from the file before, and note any that the next file may continue."""
        earlier = monitor.state.open_event
        new_rows = plan.finished_rows - plan.earlier_rows
        flagged = np.flatnonzero(found.judged.in_event)
        if earlier and len(flagged) and 0 <= flagged[0] - plan.earlier_rows <= JOINED_GAP - earlier.quiet_rows:
            found = replace(found, continued=None if found.judged.absent[flagged[0]] else earlier)
        if len(flagged) and new_rows > 0 and self.request.save:
            monitor.state.open_event = found.open_event(found.events(), plan.finished_rows)
        elif earlier and new_rows > 0:
            earlier.quiet_rows += new_rows
        return found

    def _flagged(self, judged: JudgedRows, monitor: Monitor) -> JudgedRows:
        """Return the rows with their final flags. A threshold of the user's own flags by the score alone."""
        if monitor.state.threshold is not None:
            flags = (judged.score > monitor.threshold) & self._rules.allow(judged)
        else:
            flags = (judged.flag | np.isinf(judged.observed).any(1)) & self._rules.allow(judged)
            flags |= judged.missing.any(1)
        return replace(judged, flag=flags & ~judged.ignored)

    def _trained_on(self, train: Table) -> Monitor:
        monitor = self._fitted(train, stated=True)
        with catch_warnings(action="ignore"):
            scores = monitor.feed(train, ignored_rows(self._spans, train), True, len(train.channels)).score
        _doubt_training(monitor, scores, train)
        return monitor

    def _fitted(self, train: Table, stated: bool) -> Monitor:
        request = self.request
        known = next((each.state for each in self.monitors.values()), SeriesState())
        if request.load:
            self._say_once("A series that is new is its own reference.")
        elif stated:
            source = "--train" if request.train is not None else "--train-size"
            self._say_once(f"Training on the {len(train.channels):,} rows of {source}.", "training")
        else:
            self._say_once("The whole file is its own reference; --train or --train-size would state a normal part.")
        method = self.store.steered(self.detector, None if "relearn" in request.settings else not stated).method_
        monitor = Monitor.fitted(
            method, train, ignored_rows(self._spans, train), known.step, not request.read_options.channels
        )
        monitor.state.false_alarms = known.false_alarms
        monitor.state.threshold = known.threshold
        monitor.is_own_reference = not stated
        return monitor

    def _evened(self, series: Table, earlier: OpenStep | None) -> tuple[Table, OpenStep | None]:
        if self.request.resample:
            return resampled(series, self.request.resample, earlier)
        report_irregular_steps(series.clock)
        return series, None

    def _released(self, name: str, judged: JudgedRows) -> list[SeriesResult]:
        """Return the rows of a pipe that have just been judged, with their places in the output."""
        if not len(judged):
            return []
        monitor = self.monitors[name]
        places = self._waiting[name][: len(judged)]
        self._waiting[name] = self._waiting[name][len(judged) :]
        fit = monitor.stream.fit
        channels = fit.channels or [f"column {number + 1}" for number in range(fit.training.channels)]
        judged = self._flagged(judged, monitor)
        return [SeriesResult(name, self.store.ids[name], places, judged, monitor.threshold, channels)]

    def flush(self) -> list[SeriesResult]:
        """Judge the rows that still wait, as if their series ended here."""
        return [found for name in self._waiting for found in self._released(name, self.monitors[name].flush())]

    def vanished(self, found: list[SeriesResult]) -> list[dict[str, Any]]:
        """Return an event for each series that has newly fallen silent: by `--until`, or while the others went on."""
        clocks = {each.name: each.table.clock for each in found if each.table and each.table.clock}
        events = []
        until = self.request.until
        for name, monitor in self.monitors.items():
            state = monitor.state
            if not state.dated or not state.step or state.last_instant is None or state.has_vanished:
                continue
            clock = max(clocks.values(), key=lambda each: each.instants[-1]) if clocks else self._last_clock(state)
            if not clock.dated or not (name or until):
                continue
            last_due = clock.instants[-1] if until is None else instant_of(until, clock) - state.step
            last = max(state.last_instant, clocks[name].instants[-1] if name in clocks else -np.inf)
            last_due_step = last + np.floor((last_due - last) / state.step + _EARLY_BY) * state.step
            instants = np.array([last, last_due_step + state.step])
            calendar = state.calendar(monitor.stream.fit.method)
            local = instants + clock.local[-1] - clock.instants[-1]
            (absent,) = absences(state.absences, instants, local, state.step, calendar)
            if absent > state.absences.longest_usual(calendar):
                state.has_vanished = True
                events.append(vanishing(self.store.ids[name], last + state.step, last_due, clock))
        return events

    def _last_clock(self, state: SeriesState) -> Clock:
        """Return the clock of the history's last row, for a source that has no rows of its own."""
        reading = self.store.dialect or Dialect()
        written = pd.Series([state.last_written or ""], name="timestamp")
        instants = np.array([state.last_instant], float)
        if not reading.offsets:
            return Clock(written, instants, instants, dated=True, zoned=False, date_order=reading.date_order)
        if reading.timezone:
            local = in_zone(instants, reading.timezone)
        else:
            read = as_clock(written, likely_order=reading.date_order, form=reading.time_format)
            local = instants + np.nan_to_num(read.local - read.instants)
        return Clock(written, instants, local, dated=True, date_order=reading.date_order)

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
