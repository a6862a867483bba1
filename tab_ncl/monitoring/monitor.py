"""One series under watch: its stream, its clock, its counters and its gaps. A file and a pipe feed it alike."""

from copy import deepcopy
from dataclasses import asdict, replace
from itertools import pairwise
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
from tab_ncl.monitoring.arrivals import Arrivals
from tab_ncl.monitoring.counters import Counter, is_counter
from tab_ncl.monitoring.gaps import absences, blank_lengths, unusual_absences, unusual_blanks
from tab_ncl.monitoring.judged_rows import JudgedRows, RowNotes
from tab_ncl.monitoring.schedule import Calendar, Schedule
from tab_ncl.monitoring.series_state import SeriesState
from tab_ncl.reading.table import Table
from tab_ncl.signal.calendar import seasons_of, usual_step

_ENOUGH_ROWS = 200  # fewer training rows, without a season, get a warning
_CONFIRMING = 1000  # a doubted time is believed if the next rows are this many times nearer to it than to its estimate


class Monitor:
    """Turns one series' tables into judged rows.

    Attributes:
        stream: The fitted detector, with the latest rows.
        state: What is known of the series beside that.
        is_own_reference: Whether the rows that it scores are those that it was fitted on.
    """

    def __init__(self, stream: Stream, state: SeriesState) -> None:
        self.stream = replace(stream, waiting=0)
        self.state = state
        if not state.blanks:
            state.blanks = [Schedule() for _ in range(stream.history.channels)]
        self.is_own_reference = False
        self._waiting = RowNotes.empty(stream.history.channels)
        """What is known of the rows that wait for their scores."""

    @classmethod
    def fitted(
        cls, method: Method, train: Table, ignored: np.ndarray, likely_step: float | None, finds_counters: bool
    ) -> "Monitor":
        """Return a monitor that has learnt from some rows, and has yet to be fed them.

        Args:
            method: The way of scoring.
            train: The rows, in time order.
            ignored: (T,): the rows not to learn from.
            likely_step: The step to assume if the rows are too few to show theirs.
            finds_counters: Whether a channel that is a running total is scored by its increments.
        """
        if ignored.all():
            raise TabNclError("--ignore leaves no row to learn from.")
        state = SeriesState()
        if train.clock:
            state = SeriesState(step=usual_step(train.clock.instants) or likely_step, dated=train.clock.dated)
        if finds_counters:
            state.counters = _counters_in(train, ignored)
        _learn_schedules(state, train, ignored, state.calendar(method))

        raw = train.channels.to_numpy(dtype=np.float64)
        values = _increments(raw, train, deepcopy(state))  # a copy, since the counters will meet these rows again
        if method.forecasts:
            values = np.where(ignored[:, None], np.nan, values)
        else:  # it would take a blank for the value before it
            values = values[~ignored]
        is_whole = len(values) == len(raw)
        with catch_warnings(action="ignore"):  # gaps are counted when the rows are scored
            rows = Rows.for_training(as_matrix(values), blank=blanks_of(values), step=state.seconds_a_row)
        if is_whole:
            rows = replace(rows, times=_times_of(train, state))

        fit = Fit.of(method, rows, list(train.channels) if train.has_header else None)
        has_season = rows.step and seasons_of(rows.step, np.ptp(_local_times(train)) + rows.step)
        if len(rows) < _ENOUGH_ROWS and not has_season:
            warn(f"The training part is short: {len(rows)} rows show little of what is normal.", stacklevel=2)
        return cls(Stream(fit, rows).restarted(train_start=0 if is_whole else None), state)

    def copy(self) -> "Monitor":
        """Return a monitor whose rows leave this one as it is."""
        return Monitor(self.stream, deepcopy(self.state))

    def restart(self, table: Table) -> None:
        """Forget the history, before rows that do not follow it."""
        train_start = None
        with catch_warnings(action="ignore"):
            raw = self._raw(table)
            if np.isfinite(raw).any(0).all():
                train_start = self.stream.fit.training_start_in(as_matrix(raw))
        self.stream = self.stream.restarted(train_start)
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
        """Return the table as `Table.in_time_order` does, with the history's last row as the one before it."""
        state = self.state
        clock = table.clock
        if clock is None or clock.dated != state.dated:
            return table.in_time_order(sort=sort)
        first, last = np.nan_to_num(clock.instants[[0, -1]]).tolist()
        before = state.last_instant
        doubted = state.last_written_instant
        if before is not None and doubted is not None and not clock.only_times_of_day:
            is_confirmed = abs(first - doubted) < abs(first - before) / _CONFIRMING
            if is_confirmed:
                before = doubted
        state.last_written_instant = last
        return table.in_time_order(before, state.step, sort)

    def _raw(self, table: Table) -> np.ndarray:
        """Return the table's values (T, D), with the channels in the order of training."""
        fit = self.stream.fit
        frame = table.channels
        if fit.channels and table.has_header:
            frame = in_training_order(frame, fit.channels)
        trained = fit.training.channels
        if frame.shape[1] != trained:
            raise TabNclError(f"{fit.method.name} was fitted on {trained} channel(s), but got {frame.shape[1]}.")
        return frame.to_numpy(dtype=np.float64)

    def feed(self, table: Table, ignored: np.ndarray, final: bool, training_rows: int = 0) -> JudgedRows:
        """Take some rows, and return those whose scores are now final.

        Args:
            table: The rows, in time order.
            ignored: (T,): the rows that raise nothing and teach nothing.
            final: Whether all rows are to be judged now, as if the series ended here.
            training_rows: How many of the first rows it was fitted on. Their gaps have taught it already.
        """
        state = self.state
        raw = self._raw(table)
        teaches = ~ignored & (np.arange(len(raw)) >= training_rows)
        absent, missing = self._unusual_gaps(table, raw, teaches)
        values = _increments(raw, table, state)
        notes = RowNotes(values, missing, absent, ignored)
        if self.stream.fit.method.forecasts:
            values = np.where(ignored[:, None], np.nan, values)
        scored = self._scored(values, _times_of(table, state), self._restarts(absent, training_rows), final)

        clock = table.clock
        state.last_instant = float(clock.instants[-1]) if clock else None
        state.last_written = str(clock.written.iloc[-1]) if clock else None
        state.has_vanished = False
        self._waiting = RowNotes(*map(np.concatenate, zip(self._waiting, notes, strict=True)))
        return self._with_notes(scored)

    def _unusual_gaps(self, table: Table, raw: np.ndarray, teaches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `JudgedRows.absent` and `JudgedRows.missing`. The schedules learn where `teaches` is true."""
        state = self.state
        clock = table.clock
        local = _local_times(table)
        calendar = state.calendar(self.stream.fit.method)
        absent = np.zeros(len(raw), bool)
        if clock and state.step:
            before = clock.instants[0]
            if clock.before is not None and state.last_instant is not None:
                before = clock.before
            instants = np.append(before, clock.instants)
            local_before = before + local[0] - clock.instants[0]
            absent = unusual_absences(
                state.absences, instants, np.append(local_before, local), teaches, state.step, calendar
            )
            state.arrivals.note(instants, state.step)

        blanks = zip(state.blanks, np.isnan(raw).T, strict=True)
        too_long = [unusual_blanks(schedule, blank, local, teaches, calendar) for schedule, blank in blanks]
        return absent, np.column_stack(too_long) | absent[:, None]

    def _restarts(self, absent: np.ndarray, training_rows: int) -> list[int]:
        """Return the rows at which the stream starts afresh, because an outage came before them.

        A method that counts rows would otherwise take those on either side of the outage for neighbours.
        """
        fit = self.stream.fit
        if fit.method.forecasts:  # it reads the rows' times
            return []
        if fit.reach is None:  # it needs the whole span at once, so it can only part with its history
            absent = absent[:1]
        return [row for row in np.flatnonzero(absent).tolist() if row >= training_rows]

    def _scored(self, values: np.ndarray, times: np.ndarray | None, restarts: list[int], final: bool) -> ScoredRows:
        parts = []
        for start, end in pairwise(sorted({0, *restarts, len(values)})):
            if start in restarts:
                parts.append(self._flushed())
                self.stream = self.stream.restarted()
            own_times = None if times is None else times[start:end]
            parts.append(self.stream.feed(values[start:end], own_times, final, self.threshold))
        return joined(parts)

    def _flushed(self) -> ScoredRows:
        return self.stream.feed(self.stream.history.values[:0], final=True, threshold=self.threshold)

    def flush(self) -> JudgedRows:
        """Judge the rows that still wait, as if the series ended here."""
        return self._with_notes(self._flushed())

    def _with_notes(self, scored: ScoredRows) -> JudgedRows:
        """Join scored rows to the notes that have been waiting for them."""
        notes = RowNotes(*(array[: len(scored)] for array in self._waiting))
        self._waiting = RowNotes(*(array[len(scored) :] for array in self._waiting))
        return JudgedRows(**vars(scored), **notes._asdict())

    @property
    def threshold(self) -> float:
        """The user's own threshold, or else the one for the rate of false alarms."""
        state = self.state
        fit = self.stream.fit
        if state.threshold is not None:
            return state.threshold
        if state.false_alarms is None and not self.is_own_reference:
            return float(fit.default_threshold)
        rate = rate_per_row(state.false_alarms, fit.training.step)
        return fit.threshold_for(rate, new_rows=not self.is_own_reference)

    def snapshot(self) -> Snapshot:
        saved = self.stream.snapshot()
        return Snapshot(saved.description | {"monitor": asdict(self.state)}, saved.arrays)


def _local_times(table: Table) -> np.ndarray:
    """Return each row's time by the local clock or, without dates, its number."""
    if table.clock and table.clock.dated:
        return table.clock.local
    return np.arange(len(table.channels), dtype=float)


def _counters_in(train: Table, ignored: np.ndarray) -> dict[str, Counter]:
    """Return `SeriesState.counters` for the channels that are running totals, and warn of each."""
    counters = {}
    for index, (name, column) in enumerate(train.channels.items()):
        if is_counter(column[~ignored]):
            warn(
                f"Column {name!r} is a counter, so its increments are scored, and a reset is no anomaly.", stacklevel=3
            )
            steps = column.diff()
            counters[str(index)] = Counter(usual=float(steps[steps >= 0].median()))
    return counters


def _learn_schedules(state: SeriesState, train: Table, ignored: np.ndarray, calendar: Calendar) -> None:
    """Learn from the training rows when rows are due, and when each channel's cells are."""
    local = _local_times(train)
    duration = float(np.ptp(local))
    if train.clock and state.step:
        state.absences.learn_closings(local, calendar)
        lengths = absences(state.absences, train.clock.instants, local, state.step, calendar)
        state.absences.learn_habit(lengths[(lengths > 0) & ~ignored[1:]], duration, calendar)
    state.blanks = [Schedule() for _ in train.channels]
    for schedule, blank in zip(state.blanks, train.channels.isna().to_numpy().T & ~ignored, strict=True):
        if blank.any():
            schedule.learn_closings(local[~blank], calendar)
            lengths = blank_lengths(blank, schedule.is_due(local, calendar))
            schedule.learn_habit(lengths, duration, calendar)


def _times_of(table: Table, state: SeriesState) -> np.ndarray | None:
    """Return the rows' local times for the method, if both they and the training part have dates."""
    if table.clock and table.clock.dated and state.seconds_a_row:
        return table.clock.local
    return None


def _increments(raw: np.ndarray, table: Table, state: SeriesState) -> np.ndarray:
    """Return the values with each counter as its growth. The counters move on."""
    values = raw.copy()
    steps = np.arange(len(raw)) + 1.0
    clock = table.clock
    if clock and state.step:
        before = clock.instants[0] if clock.before is None else clock.before
        steps = np.round((clock.instants - before) / state.step)
    for key, counter in state.counters.items():
        values[:, int(key)] = counter.increments(raw[:, int(key)], steps)
    return values
