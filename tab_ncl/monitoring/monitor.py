"""A detector together with what it must remember about a user's series: its clock, its counters and its usual gaps."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from warnings import catch_warnings, warn

import numpy as np
import pandas as pd

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.calibration import rate_per_row
from tab_ncl.detectors.history import Circumstances, extended
from tab_ncl.detectors.inputs import as_matrix, in_training_order
from tab_ncl.detectors.storage import write_snapshots
from tab_ncl.errors import TabNclError
from tab_ncl.monitoring.gaps import SHORTEST_OUTAGE, absent_rows, blank_runs, longest_usual
from tab_ncl.monitoring.timing import calendar_period, step_of
from tab_ncl.reading.counters import increments, is_counter
from tab_ncl.reading.table import Table

DEFAULT_DETECTOR = "Ensemble-Alarms"
_ENOUGH_ROWS = 200
_LONGEST_PAUSE = 100
"""Steps after the saved history within which a file still counts as following it."""
_UNRELATED = 2**30


@dataclass
class Habits:
    """It is saved in the detector's notes, as JSON."""

    step: float | None = None
    dated: bool = False
    time_column: str | None = None
    last_instant: float | None = None
    counters: dict[str, list[float]] = field(default_factory=dict)
    """For each running total, by its channel's number: its usual growth in a row, and its last value."""
    usual_absence: float = SHORTEST_OUTAGE - 1
    usual_blanks: list[float] = field(default_factory=list)
    blank_so_far: list[int] = field(default_factory=list)
    """For how many rows each channel has been blank, at the end of the history."""
    false_alarms: float | str | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    explanation: Explanation
    values: np.ndarray
    missing: np.ndarray
    """(T, D): the cells that are in, or next to, an unusual gap."""
    history: Block


class Monitor:
    def __init__(self, detector: Detector, saved: dict | None = None) -> None:
        self.detector, self.habits = detector, Habits(**saved or {})

    def fit(self, train: Table, find_counters: bool, is_stated_normal: bool) -> None:
        detector, clock = self.detector, train.clock
        self.habits = Habits(step_of(clock), bool(clock and clock.dated), str(clock.written.name) if clock else None)
        for index, (name, column) in enumerate(train.channels.items()):
            if find_counters and is_counter(column):
                warn(
                    f"Column {name!r} is a counter, so its increments are scored, and a reset is no anomaly.",
                    stacklevel=2,
                )
                growth = column.diff()
                self.habits.counters[str(index)] = [float(growth[growth >= 0].median()), 0.0]
        if detector.settings.get("period") == 0 and not detector.spec.address:
            detector.set_params(period=calendar_period(clock, self.habits.step))
        detector.channels = list(train.channels) if train.has_header else None
        with catch_warnings(action="ignore"):  # gaps are counted when the file is scored
            values = as_matrix(self.values_of(train, follows=False))
        detector.circumstances = Circumstances(self.habits.step if self.habits.dated else None)
        detector.fit_in_place(values, self.times_of(train))
        self.missing_cells(train, follows=False)
        self.advance(train, None)
        if len(values) < _ENOUGH_ROWS:
            warn(
                f"The training part is short: {len(values)} rows show little of what is normal.",
                stacklevel=2,
            )
        if is_stated_normal:
            scores = detector.decision_scores_
            if scores.max() > detector.threshold_for(1e-3 / len(scores), new_rows=False):
                row = train.channels.index[scores.argmax()]
                warn(f"The training part seems to hold an anomaly, near its row {row} (from 0).", stacklevel=2)

    def threshold(self, new_rows: bool = True) -> float:
        habits = self.habits
        if habits.threshold is not None:
            return habits.threshold
        if habits.false_alarms is None and new_rows:
            return self.detector.threshold_
        return self.detector.threshold_for(
            rate_per_row(habits.false_alarms, habits.step if habits.dated else None), new_rows
        )

    def slots_of(self, table: Table) -> np.ndarray | None:
        if table.clock is None or not (self.habits.step and self.habits.dated and table.clock.dated):
            return None
        return np.floor(table.clock.instants / self.habits.step + 0.25).astype(np.int64)

    def times_of(self, table: Table) -> np.ndarray | None:
        return None if (steps := self.slots_of(table)) is None else steps * self.habits.step

    def _raw(self, table: Table) -> pd.DataFrame:
        frame, names = table.channels, self.detector.channels
        frame = in_training_order(frame, names) if names and table.has_header else frame
        if self.detector.state and frame.shape[1] != (trained := len(self.detector.state["mean"])):
            raise TabNclError(
                f"{self.detector.spec.name} was fitted on {trained} channel(s), but got {frame.shape[1]}."
            )
        return frame

    def values_of(self, table: Table, follows: bool) -> np.ndarray:
        """In training order, with counters as their increments, and with gaps still open."""
        frame = self._raw(table)
        values = frame.to_numpy(dtype=np.float64, copy=bool(self.habits.counters))
        for key, (usual, last) in self.habits.counters.items():
            values[:, int(key)] = increments(
                frame.iloc[:, int(key)],
                last if follows and self._adjacent(table) else None,
                usual,
                self.slots_of(table),
            )
        if self.detector.spec.name == DEFAULT_DETECTOR and not (finite := np.isfinite(values)).all():
            # Repeating the value before a gap would make a little step, which this detector is sharp enough to flag.
            values = pd.DataFrame(np.where(finite, values, np.nan)).interpolate(limit_area="inside").to_numpy()
            if bridged := np.isfinite(values).sum() - finite.sum():
                warn(f"{bridged:,} missing or infinite values were bridged by a straight line.", stacklevel=2)
        return values

    def _adjacent(self, table: Table) -> bool:
        last, step = self.habits.last_instant, self.habits.step
        return table.clock is None or last is None or not step or table.clock.instants[0] - last < 1.5 * step

    def follows(self, table: Table) -> bool:
        """Whether its timestamps go on from the history."""
        last, step = self.habits.last_instant, self.habits.step
        if self.detector.recent_history is None or table.clock is None or last is None or not step:
            return False
        pause = (table.clock.instants[0] - last) / step
        if pause > max(_LONGEST_PAUSE, self.habits.usual_absence + 1):
            warn(
                f"The file starts {pause:,.0f} steps after the saved history ends, so it is scored by itself.",
                stacklevel=2,
            )
            return False
        return pause > 0

    def score(self, table: Table, follows: bool, train_start: int | None = None) -> Scored:
        detector, rows, slots = self.detector, self.values_of(table, follows), self.times_of(table)
        earlier = detector.recent_history if follows else self._history_before(slots) if train_start is None else None
        if earlier is not None:
            history = extended(earlier, rows, slots, self.habits.step)
            block = replace(history, first_wanted=len(earlier))
        else:
            block = replace(detector.block_of(rows, train_start), times=slots)
            history = replace(detector.placed(block), standardiser=block.standardiser.settled(block.values))
        scores, explanation = detector.explain_block(block)
        new = slice(block.first_wanted, None)
        by_term = {name: own[new] for name, own in explanation.by_term.items()}
        missing = self.missing_cells(table, follows)
        return Scored(
            scores[new], Explanation(explanation.by_channel[new], by_term), block.values[new], missing, history
        )

    def _history_before(self, slots: np.ndarray | None) -> Block | None:
        """For a rolling export, which repeats the end of the history: the rows before its first."""
        history = self.detector.recent_history
        if (
            history is None
            or history.times is None
            or slots is None
            or not history.times[0] < slots[0] <= history.times[-1]
        ):
            return None
        return history.rows(0, int(np.searchsorted(history.times, slots[0])))

    def missing_cells(self, table: Table, follows: bool) -> np.ndarray:
        """It also learns which gaps are usual, from those that recur."""
        habits, blank = self.habits, ~np.isfinite(self._raw(table).to_numpy(dtype=np.float64))
        missing, times = (
            np.zeros(blank.shape, bool),
            table.clock.instants if table.clock and table.clock.dated else None,
        )
        habits.usual_blanks = habits.usual_blanks or [0.0] * blank.shape[1]
        for channel in np.flatnonzero(blank.any(0)):
            starts, lengths = blank_runs(blank[:, channel])
            usual = habits.usual_blanks[channel] = max(
                habits.usual_blanks[channel], longest_usual(lengths, None if times is None else times[starts])
            )
            carried = (habits.blank_so_far[channel] if follows and habits.blank_so_far else 0) * (starts == 0)
            for start, length in zip(
                starts[lengths + carried > usual], lengths[lengths + carried > usual], strict=True
            ):
                missing[start : start + length, channel] = True
        if table.clock and habits.step:
            instants = np.append(
                [habits.last_instant] if follows and habits.last_instant else table.clock.instants[:1],
                table.clock.instants,
            )
            absent = absent_rows(instants, habits.step)[:-1]  # before each row
            holes = np.flatnonzero(absent)
            habits.usual_absence = max(
                habits.usual_absence, longest_usual(absent[holes], None if times is None else instants[holes])
            )
            after = np.flatnonzero(absent > habits.usual_absence)
            missing[after] = missing[np.maximum(after - 1, 0)] = True
        return missing

    def advance(self, table: Table, history: Block | None) -> None:
        """Make the end of `table` the place that the next rows go on from."""
        habits, frame = self.habits, self._raw(table)
        blank = ~np.isfinite(frame.to_numpy(dtype=np.float64))
        so_far = np.array(habits.blank_so_far or 0) + len(blank)
        habits.blank_so_far = np.where(blank.all(0), so_far, blank[::-1].argmin(0)).tolist()
        habits.last_instant = float(table.clock.instants[-1]) if table.clock else None
        for key, counter in habits.counters.items():
            counter[1] = float(frame.iloc[-1, int(key)])
        if history is not None:
            self.detector.recent_history = history

    def save(self, path: Path) -> None:
        saved = self.detector.snapshot(self.detector.recent_history)
        saved.description["monitor"] = asdict(self.habits)
        write_snapshots(path, [saved])
