"""One series under watch: its stream, its clock, its counters and its gaps. A file and a pipe feed it alike."""

from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import Any
from warnings import catch_warnings, warn

import numpy as np

from tab_ncl.detectors.calibration import rate_per_row
from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.inputs import as_matrix, blanks_of, in_training_order
from tab_ncl.detectors.method import Method
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.scored_rows import ScoredRows, joined
from tab_ncl.detectors.storage import Snapshot
from tab_ncl.detectors.stream import Stream
from tab_ncl.errors import TabNclError
from tab_ncl.monitoring.alarms.holidays import holiday_days
from tab_ncl.monitoring.arrivals import Arrivals
from tab_ncl.monitoring.counters import Counter, is_counter
from tab_ncl.monitoring.judged_rows import JudgedRows, RowNotes
from tab_ncl.monitoring.schedule import Calendar, Schedule, absences, blank_runs, unusual_absences, unusual_blanks
from tab_ncl.monitoring.timing import OpenStep
from tab_ncl.reading.table import Table
from tab_ncl.signal.calendar import DAY, seasons_of, usual_step

_ENOUGH_ROWS = 200


@dataclass
class OpenEvent:
    """An event that reached the end of the last file, and that the next may continue.

    Attributes:
        start: Its start, as the output wrote it.
        start_time: The same in ISO 8601, if the rows have dates.
        quiet_rows: The rows without a flag since.
    """

    start: str
    start_time: str | None
    quiet_rows: int


@dataclass
class SeriesState:
    """It is saved beside the stream, as JSON."""

    step: float | None = None
    dated: bool = False
    last_instant: float | None = None
    last_written_instant: float | None = None
    """The last row's own, which differs if that was not believed."""
    last_written: str | None = None
    """The same, as the source spelt it."""
    counters: dict[str, Counter] = field(default_factory=dict)
    """By the channel's number."""
    absences: Schedule = field(default_factory=Schedule)
    blanks: list[Schedule] = field(default_factory=list)
    arrivals: Arrivals = field(default_factory=Arrivals)
    open_step: OpenStep | None = None
    open_event: OpenEvent | None = None
    false_alarms: float | str | None = None
    threshold: float | None = None
    has_vanished: bool = False

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "SeriesState":
        return replace(
            cls(**saved),
            counters={key: Counter(**each) for key, each in saved.get("counters", {}).items()},
            absences=Schedule(**saved.get("absences", {})),
            blanks=[Schedule(**each) for each in saved.get("blanks", [])],
            arrivals=Arrivals(**saved.get("arrivals", {})),
            open_step=OpenStep(**saved["open_step"]) if saved.get("open_step") else None,
            open_event=OpenEvent(**saved["open_event"]) if saved.get("open_event") else None,
        )

    def calendar(self, method: Method) -> Calendar:
        step = self.seconds_a_row
        if step and step <= DAY and method.forecasts and method.settings["holidays"]:
            return Calendar(step, holiday_days(method.settings["holidays"]))
        return Calendar(step)

    @property
    def seconds_a_row(self) -> float | None:
        return self.step if self.dated else None


class Monitor:
    def __init__(self, stream: Stream, state: SeriesState) -> None:
        self.stream = replace(stream, waiting=0)
        self.state = state
        state.blanks = state.blanks or [Schedule() for _ in range(stream.history.channels)]
        self.is_own_reference = False
        self._waiting = RowNotes.empty(stream.history.channels)
        """What is known of the rows that wait for their scores."""

    @classmethod
    def fitted(
        cls, method: Method, train: Table, ignored: np.ndarray, likely_step: float | None, finds_counters: bool
    ) -> "Monitor":
        """Return a monitor that has learnt from `train`, and has yet to be fed those rows."""
        clock = train.clock
        raw = train.channels.to_numpy(dtype=np.float64)
        state = SeriesState((usual_step(clock.instants) or likely_step) if clock else None, bool(clock and clock.dated))
        for index, (name, column) in enumerate(train.channels.items()):
            if finds_counters and is_counter(column[~ignored]):
                warn(
                    f"Column {name!r} is a counter, so its increments are scored, and a reset is no anomaly.",
                    stacklevel=2,
                )
                state.counters[str(index)] = Counter(float(column.diff()[column.diff() >= 0].median()))
        _learn_schedules(state, train, ignored, state.calendar(method))
        values = _increments(raw, train, deepcopy(state))
        times = _times_of(train, state)
        if ignored.all():
            raise TabNclError("--ignore leaves no row to learn from.")
        values = np.where(ignored[:, None], np.nan, values) if method.forecasts else values[~ignored]
        with catch_warnings(action="ignore"):  # gaps are counted when the rows are scored
            rows = Rows.for_training(as_matrix(values), blank=blanks_of(values), step=state.seconds_a_row)
        rows = replace(rows, times=times if len(values) == len(raw) else None)
        fit = Fit.of(method, rows, list(train.channels) if train.has_header else None)
        if len(rows) < _ENOUGH_ROWS and not (
            rows.step and seasons_of(rows.step, np.ptp(_local_times(train)) + rows.step)
        ):
            warn(f"The training part is short: {len(rows)} rows show little of what is normal.", stacklevel=2)
        return cls(Stream(fit, rows).restarted(0 if len(values) == len(raw) else None), state)

    def copy(self) -> "Monitor":
        """Return a monitor whose rows leave this one as it is."""
        return Monitor(self.stream, deepcopy(self.state))

    def restart(self, table: Table) -> None:
        """Forget the history, before rows that do not follow it."""
        with catch_warnings(action="ignore"):
            raw = self._raw(table)
            start = self.stream.fit.training_start_in(as_matrix(raw)) if np.isfinite(raw).any(0).all() else None
        self.stream = self.stream.restarted(start)
        state = self.state
        state.counters = {key: Counter(each.usual) for key, each in state.counters.items()}
        state.blanks = [replace(each, so_far=0) for each in state.blanks]
        state.last_instant = None
        state.arrivals = Arrivals()
        state.open_event = None

    def forget_strays(self, table: Table) -> None:
        """If the history's last rows were stamped far too late, go back to the time before them."""
        state = self.state
        if table.clock and state.step and state.last_instant is not None and np.isfinite(table.clock.instants).any():
            earlier = state.arrivals.before_strays(table.clock.instants, state.last_instant, state.step)
            if earlier is not None:
                warn(f"These rows come well before {state.last_written}, which is taken as a wrong time.", stacklevel=2)
                state.last_instant = earlier
                state.last_written = None

    def in_time_order(self, table: Table, sort: bool) -> Table:
        last = self.state.last_instant
        written = self.state.last_written_instant
        if table.clock is None or table.clock.dated != self.state.dated:
            return table.in_time_order(sort=sort)
        first, self.state.last_written_instant = np.nan_to_num(table.clock.instants[[0, -1]]).tolist()
        confirmed = last is not None and written is not None and abs(first - written) < abs(first - last) / 1000
        return table.in_time_order(
            written if confirmed and not table.clock.only_times_of_day else last, self.state.step, sort
        )

    def _raw(self, table: Table) -> np.ndarray:
        fit = self.stream.fit
        frame = table.channels
        frame = in_training_order(frame, fit.channels) if fit.channels and table.has_header else frame
        if frame.shape[1] != (trained := fit.training.channels):
            raise TabNclError(f"{fit.method.name} was fitted on {trained} channel(s), but got {frame.shape[1]}.")
        return frame.to_numpy(dtype=np.float64)

    def feed(self, table: Table, ignored: np.ndarray, final: bool, training_rows: int = 0) -> JudgedRows:
        """Take rows in time order, and return those that are final. The first `training_rows` are learnt already."""
        state = self.state
        raw = self._raw(table)
        clock = table.clock
        fit = self.stream.fit
        teaches = ~ignored & (np.arange(len(raw)) >= training_rows)
        absent = np.zeros(len(raw), bool)
        local = _local_times(table)
        calendar = state.calendar(fit.method)
        if clock and state.step:
            before = clock.instants[0] if clock.before is None or state.last_instant is None else clock.before
            instants = np.append(before, clock.instants)
            with_before = np.append(instants[0] + local[0] - instants[1], local)
            absent = unusual_absences(state.absences, instants, with_before, teaches, state.step, calendar)
            state.arrivals.note(instants, state.step)
        blanks = zip(state.blanks, np.isnan(raw).T, strict=True)
        missing = np.column_stack([unusual_blanks(*each, local, teaches, calendar) for each in blanks])
        values = _increments(raw, table, state)
        times = _times_of(table, state)
        parts = []
        notes = RowNotes(values, missing | absent[:, None], absent, ignored)
        values = np.where(ignored[:, None], np.nan, values) if fit.method.forecasts else values
        # A method that counts rows would take those on either side of an outage for neighbours.
        outages = [] if fit.method.forecasts else np.flatnonzero(absent if fit.reach else absent[:1]).tolist()
        outages = [row for row in outages if row >= training_rows]
        for start, end in pairwise(sorted({0, *outages, len(raw)})):
            if start in outages:
                parts.append(self.stream.feed(values[:0], None, True, self.threshold))
                self.stream = self.stream.restarted()
            own_times = None if times is None else times[start:end]
            parts.append(self.stream.feed(values[start:end], own_times, final, self.threshold))
        state.last_instant = float(clock.instants[-1]) if clock else None
        state.has_vanished = False
        state.last_written = str(clock.written.iloc[-1]) if clock else None
        self._waiting = RowNotes(*map(np.concatenate, zip(self._waiting, notes, strict=True)))
        return self._with_notes(joined(parts))

    def flush(self) -> JudgedRows:
        """Judge the rows that still wait, as if the series ended here."""
        return self._with_notes(self.stream.feed(self.stream.history.values[:0], None, True, self.threshold))

    def _with_notes(self, scored: ScoredRows) -> JudgedRows:
        notes = RowNotes(*(array[: len(scored)] for array in self._waiting))
        self._waiting = RowNotes(*(array[len(scored) :] for array in self._waiting))
        return JudgedRows(**vars(scored), **notes._asdict())

    @property
    def threshold(self) -> float:
        state = self.state
        fit = self.stream.fit
        if state.threshold is not None:
            return state.threshold
        if state.false_alarms is None and not self.is_own_reference:
            return float(fit.default_threshold)
        return fit.threshold_for(rate_per_row(state.false_alarms, fit.training.step), not self.is_own_reference)

    def snapshot(self) -> Snapshot:
        saved = self.stream.snapshot()
        return Snapshot(saved.description | {"monitor": asdict(self.state)}, saved.arrays)


def _local_times(table: Table) -> np.ndarray:
    """Return each row's time by the local clock or, without dates, its number."""
    if table.clock and table.clock.dated:
        return table.clock.local
    return np.arange(len(table.channels), dtype=float)


def _learn_schedules(state: SeriesState, train: Table, ignored: np.ndarray, calendar: Calendar) -> None:
    local = _local_times(train)
    duration = float(np.ptp(local))
    if train.clock and state.step:
        state.absences.learn_slots(local, calendar)
        lengths = absences(state.absences, train.clock.instants, local, state.step, calendar)
        state.absences.learn_habit(lengths[(lengths > 0) & ~ignored[1:]], duration, calendar)
    state.blanks = [Schedule() for _ in train.channels]
    for schedule, blank in zip(state.blanks, train.channels.isna().to_numpy().T & ~ignored, strict=True):
        if blank.any():
            schedule.learn_slots(local[~blank], calendar)
            counts, lasts = blank_runs(blank, schedule.is_due(local, calendar))
            schedule.learn_habit(counts[lasts], duration, calendar)


def _times_of(table: Table, state: SeriesState) -> np.ndarray | None:
    return table.clock.local if table.clock and table.clock.dated and state.seconds_a_row else None


def _increments(raw: np.ndarray, table: Table, state: SeriesState) -> np.ndarray:
    """Return the values with each counter as its growth. The counters move on."""
    values = raw.copy()
    steps = np.arange(len(raw)) + 1.0
    clock = table.clock
    if clock and state.step:
        steps = np.round((clock.instants - (clock.instants[0] if clock.before is None else clock.before)) / state.step)
    for key, counter in state.counters.items():
        values[:, int(key)] = counter.increments(raw[:, int(key)], steps)
    return values
