"""One series under watch: its detector, its clock, its counters and its gaps. A file and a pipe feed it alike."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from warnings import catch_warnings, warn

import numpy as np

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.calibration import rate_per_row
from tab_ncl.detectors.history import HISTORY_ROWS, Circumstances, extended
from tab_ncl.detectors.inputs import as_matrix, blanks_of, in_training_order
from tab_ncl.detectors.storage import Snapshot
from tab_ncl.detectors.stream import final_rows
from tab_ncl.errors import TabNclError
from tab_ncl.monitoring.counters import increments, is_counter
from tab_ncl.monitoring.gaps import Gaps
from tab_ncl.reading.table import Table
from tab_ncl.signal.calendar import FEWEST_CYCLES, seasons_of, usual_step

_ENOUGH_ROWS = 200
_GROWTH = 1.25  # a series with fewer training rows than that is learnt again each time it has grown by this factor
_LONGEST_PAUSE = 100  # steps after the history, beyond which a file that is only looked at is of another period
_LONGEST_YOUTH = 32_000  # rows that are kept until a longer season can be learnt: three weeks of minutes


@dataclass
class SeriesState:
    """It is saved beside the detector, as JSON."""

    step: float | None = None
    dated: bool = False
    last_instant: float | None = None
    last_written_instant: float | None = None
    """The last row's own, which differs if that was not believed."""
    counters: dict[str, list[float]] = field(default_factory=dict)
    """For each running total, by its channel's number: its usual growth in a row, and its last value."""
    gaps: Gaps = field(default_factory=Gaps)
    false_alarms: float | str | None = None
    threshold: float | None = None
    training_rows: int = 0
    seasons: int = 0
    """How many the training part was long enough for."""
    by_local_clock: bool = True
    has_vanished: bool = False


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    flags: np.ndarray
    in_event: np.ndarray
    threshold: float
    explanation: Explanation
    values: np.ndarray
    missing: np.ndarray
    """(T, D): the cells that are in, or next to, an unusual gap."""


class Monitor:
    """`take` rows, and then `release` their scores."""

    def __init__(self, detector: Detector, saved: dict[str, Any] | None = None) -> None:
        saved = saved or {}
        self.detector, self.state = detector, replace(SeriesState(**saved), gaps=Gaps(**saved.get("gaps", {})))
        self.history = detector.recent_history
        self._missing = np.zeros((0, detector.channel_count if detector.state else 0), bool)
        """Of the rows that wait for their scores."""
        self._is_own_reference = self._is_another_period = False
        self._before_older_rows: tuple[Block | None, dict[str, Any]] | None = None

    def fit(self, train: Table, circumstances: Circumstances, find_counters: bool, is_stated_normal: bool) -> None:
        detector, clock = self.detector, train.clock
        step = usual_step(clock.instants) if clock else None
        self.state = state = SeriesState(step or circumstances.step, bool(clock and clock.dated))
        for index, (name, column) in enumerate(train.channels.items()):
            if find_counters and is_counter(column):
                warn(
                    f"Column {name!r} is a counter, so its increments are scored, and a reset is no anomaly.",
                    stacklevel=2,
                )
                growth = column.diff()
                state.counters[str(index)] = [float(growth[growth >= 0].median()), 0.0]
        detector.channels = list(train.channels) if train.has_header else None
        detector.circumstances = replace(circumstances, step=state.step if state.dated else None)
        rows = self._values_of(train, adjacent=False)
        with catch_warnings(action="ignore"):  # gaps are counted when the file is scored
            self._fit(as_matrix(rows), self._times_of(train), blanks_of(rows))
        self._missing = np.zeros((0, rows.shape[1]), bool)
        self._note(train, follows=False)
        self._missing, self._is_own_reference = self._missing[:0], not is_stated_normal
        if len(rows) < _ENOUGH_ROWS and not state.seasons:
            warn(f"The training part is short: {len(rows)} rows show little of what is normal.", stacklevel=2)
        if is_stated_normal:
            scores = detector.decision_scores_
            if scores.max() > detector.threshold_for(1e-3 / len(scores), new_rows=False):
                row = train.channels.index[scores.argmax()]
                warn(f"The training part seems to hold an anomaly, near its row {row} (from 0).", stacklevel=2)

    def _fit(self, values: np.ndarray, times: np.ndarray | None, blank: np.ndarray | None) -> None:
        self.detector.fit_in_place(values, times, blank)
        self.history = self.detector.recent_history
        self.state.training_rows, self.state.seasons = len(values), self._seasons_in(times)

    def _seasons_in(self, times: np.ndarray | None) -> int:
        step = self.detector.circumstances.step
        return len(seasons_of(step, np.ptp(times) + step)) if step and times is not None else 0

    def in_time_order(self, table: Table, sort: bool) -> Table:
        last, written = self.state.last_instant, self.state.last_written_instant
        if table.clock is None or table.clock.dated != self.state.dated:
            return table.in_time_order(sort=sort)
        first, self.state.last_written_instant = np.nan_to_num(table.clock.instants[[0, -1]]).tolist()
        confirmed = last is not None and written is not None and abs(first - written) < abs(first - last) / 1000
        return table.in_time_order(
            written if confirmed and not table.clock.only_times_of_day else last, self.state.step, sort
        )

    def take(self, table: Table, holds_training: bool, chained: bool) -> bool:
        """Add rows that are in time order, and say whether they go on from the history. An error changes nothing.

        Args:
            holds_training: Whether they start with the training part.
            chained: Whether they are the series' next rows, which the state moves on with, and not just a look at some.
        """
        detector, state, clock, times = self.detector, self.state, table.clock, self._times_of(table)
        timed, pause, is_older = False, 1.0, False
        if clock and clock.before is not None and state.step:
            timed, pause = True, (clock.instants[0] - clock.before) / state.step
            is_older = not len(self._missing) and clock.instants[-1] < clock.before
        follows = (
            self.history is not None
            and not holds_training
            and (pause > 0 or len(self._missing) > 0 if timed else chained)
        )
        rows, earlier = self._values_of(table, adjacent=follows and 0 < pause < 1.5), self.history
        if not follows:
            earlier = None if holds_training else self._history_before(times)
        elif pause - 1 > state.gaps.usual_absence and not (detector.forecasts_by_the_calendar or len(self._missing)):
            earlier = None  # it would take the rows on either side of the outage for neighbours
        if earlier is not None:
            earlier = detector.trimmed(earlier, len(self._missing) + self._rows_to_keep())
            history = extended(earlier, rows, times, detector.circumstances.step)
        else:
            block = detector.placed(replace(detector.block_of(rows, 0 if holds_training else None), times=times))
            history = replace(block, standardiser=block.standardiser.settled(block.values))
        self._is_another_period = pause > _LONGEST_PAUSE and not chained
        if not is_older:
            self._before_older_rows = None
        elif self._before_older_rows is None:
            self._before_older_rows = self.history, asdict(state)
        self.history = history
        self._note(table, follows)
        return follows

    def _history_before(self, times: np.ndarray | None) -> Block | None:
        """For a rolling export, which repeats the end of the history: the rows before its first."""
        known = None if self.history is None else self.history.times
        if self.history is None or known is None or times is None or not known[0] < times[0] <= known[-1]:
            return None
        return self.history.rows(0, int(np.searchsorted(known, times[0] - (self.state.step or 0) / 2)) or 1)

    def _times_of(self, table: Table) -> np.ndarray | None:
        if table.clock is None or not (self.state.step and self.state.dated and table.clock.dated):
            return None
        return table.clock.local if self.state.by_local_clock else table.clock.instants

    def _raw(self, table: Table) -> np.ndarray:
        detector, frame = self.detector, table.channels
        frame = in_training_order(frame, detector.channels) if detector.channels and table.has_header else frame
        if detector.state and frame.shape[1] != (trained := detector.channel_count):
            raise TabNclError(f"{detector.spec.name} was fitted on {trained} channel(s), but got {frame.shape[1]}.")
        return frame.to_numpy(dtype=np.float64)

    def _values_of(self, table: Table, adjacent: bool) -> np.ndarray:
        """In training order, with counters as their increments, and with gaps still open."""
        values, clock, step = self._raw(table).copy(), table.clock, self.state.step
        steps = np.round((clock.instants - clock.instants[0]) / step) if clock and step else np.arange(len(values))
        so_far = self.state.gaps.blank_so_far
        for key, (usual, last) in self.state.counters.items():
            before = (last, -1 - so_far[int(key)]) if adjacent and so_far else (np.nan, -1)
            values[:, int(key)] = increments(values[:, int(key)], steps, before, usual)
        return values

    def _note(self, table: Table, follows: bool) -> None:
        """Mark the gaps in new rows, and make their end the place that the next ones go on from."""
        state, raw, clock = self.state, self._raw(table), table.clock
        self._missing = np.concatenate([self._missing, np.zeros(raw.shape, bool)])
        state.gaps.mark_blanks(self._missing, ~np.isfinite(raw), self._times_of(table), follows)
        if clock and state.step:
            before = clock.before if follows and clock.before is not None else clock.instants[0]
            state.gaps.mark_absences(self._missing, np.append(before, clock.instants), state.step, clock.dated)
        state.last_instant, state.has_vanished = float(clock.instants[-1]) if clock else None, False
        for key, counter in state.counters.items():
            totals = raw[:, int(key)]
            counter[1] = float(np.append(counter[1], totals[np.isfinite(totals)])[-1])

    def release(self, final: bool) -> Scored:
        """The scores of the rows that no later row can change or, if `final`, of all that wait."""
        assert self.history is not None
        detector, waiting, reach = self.detector, len(self._missing), self.detector.score_reach()
        count = waiting if final or reach is None else final_rows(self.history, waiting, reach.ahead)
        block = detector.trimmed(self.history, waiting) if reach else self.history
        block, threshold = replace(block, first_wanted=len(block) - waiting), self._threshold()
        scores, why = detector.explain_block(block, threshold)
        new = slice(block.first_wanted, block.first_wanted + count)
        missing, self._missing = self._missing[:count], self._missing[count:]
        in_event = (scores[new] > threshold) | (missing.any(1) & (self.state.threshold is None))
        flags = in_event.copy()
        if self._is_another_period:  # the time between is reported, but it is no fault of the first row
            flags[:1] = scores[new][:1] > threshold
        by_term, bands = {name: own[new] for name, own in why.by_term.items()}, why.bands
        why = Explanation(why.by_channel[new], by_term, threshold, None if bands is None else bands[:, new])
        values = block.values[new] if block.blank is None else np.where(block.blank[new], np.nan, block.values[new])
        return Scored(scores[new], flags, in_event, threshold, why, values, missing)

    def _threshold(self) -> float:
        state, new_rows = self.state, not self._is_own_reference
        if state.threshold is not None:
            return state.threshold
        if state.false_alarms is None and new_rows:
            return self.detector.threshold_
        return self.detector.threshold_for(rate_per_row(state.false_alarms, self.detector.circumstances.step), new_rows)

    def _relearns(self) -> bool:
        return self.detector.forecasts_by_the_calendar and self.detector.circumstances.relearns

    def _rows_to_keep(self) -> int:
        step = self.detector.circumstances.step
        unlearnt = seasons_of(step)[self.state.seasons :] if step and self._relearns() else []
        needed = [math.ceil((FEWEST_CYCLES + 0.5) * season.phases) for season in unlearnt]
        return max([HISTORY_ROWS, *(rows for rows in needed if rows <= _LONGEST_YOUTH)])

    def grow_up(self) -> None:
        """Learn a young series again from its whole history, once that shows much more than its training part did."""
        history, state = self.history, self.state
        if history is None or not self._relearns() or self._before_older_rows:
            return
        grown = state.training_rows < _ENOUGH_ROWS and len(history) >= _GROWTH * state.training_rows
        if grown or self._seasons_in(history.times) > state.seasons:
            self._fit(history.values, history.times, history.blank)

    def snapshot(self) -> Snapshot:
        history, state = self.history, asdict(self.state)
        if self._before_older_rows:
            warn("These rows end before the saved history does, so that history is kept as it was.", stacklevel=2)
            history, state = self._before_older_rows
        saved = self.detector.snapshot(history, keep=self._rows_to_keep())
        return Snapshot(saved.description | {"monitor": state}, saved.arrays)
