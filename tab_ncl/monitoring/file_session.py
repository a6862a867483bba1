"""Taking each series of a whole file through four steps: plan, fit, score and flag."""

from dataclasses import replace
from warnings import catch_warnings, warn

import numpy as np

from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.monitoring.file_parts import FilePlan, finished_rows, judged_in_parts
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.series_result import SeriesResult, places_of
from tab_ncl.monitoring.series_state import SeriesState
from tab_ncl.monitoring.session import DetectionSession
from tab_ncl.monitoring.steering import Rules
from tab_ncl.monitoring.timing import OpenStep, report_irregular_steps, resampled
from tab_ncl.reading.options import training_rows
from tab_ncl.reading.table import Table

_LONGEST_PAUSE = 100  # steps after the history, beyond which a file that is only looked at is of another period
_CHANCE_OF_A_FALSE_DOUBT = 1e-3  # that a clean training part is said to hold an anomaly


class FileSession(DetectionSession):
    """Scores a source that is at hand as a whole."""

    @property
    def _is_chained(self) -> bool:
        """Whether the file is one of a sequence. Without timestamps, only loading and saving shows that."""
        return bool(self.request.load and self.request.save)

    def feed(self, table: Table, training: Table | None) -> list[SeriesResult]:
        """Return what is found in each series of the `table`. `training` is the table of `--train`, if any."""
        found = []
        for name, series, train in self._each_series(table, training):
            with self._blaming(name):
                found.append(self._result_of(name, series, train))
        return found

    def _result_of(self, name: str, series: Table, train: Table | None) -> SeriesResult:
        """Plan what each row is for, fit if the series has no monitor yet, score, and flag."""
        has_stated_part = self.request.train_size is not None
        monitor = self.monitors.get(name)
        if monitor is None and train is not None:
            monitor = self._trained_on(train)
        plan = self._planned(series, monitor)

        if monitor is None:
            own_part = plan.series.rows(np.arange(plan.training_rows or len(plan.ignored)))
            monitor = self._fitted(own_part, is_stated_normal=has_stated_part)
        elif not plan.follows_history:
            monitor.restart(plan.series)
        self._adopt(name, monitor, plan.series)

        written_before = monitor.state.last_written
        judged = self._with_file_flags(self._scored(plan, monitor), plan, monitor)
        stated_rows = plan.training_rows if has_stated_part else 0
        if stated_rows:
            _warn_if_anomalous(monitor, judged.score[:stated_rows], plan.series)

        channels = list(series.channels)
        if series.has_header and monitor.stream.fit.channels:
            channels = monitor.stream.fit.channels  # the order in which they were scored
        found = SeriesResult(
            name=name,
            ids=self.store.ids[name],
            places=places_of(plan.series),
            judged=judged,
            threshold=monitor.threshold,
            channels=channels,
            table=plan.series,
            training_rows=stated_rows,
            written_before=written_before,
        )
        return self._joined_to_open_event(found, plan, monitor)

    def _planned(self, series: Table, monitor: Monitor | None) -> FilePlan:
        """Put the rows in time order, and decide which are earlier, new or unfinished, and which to train on."""
        request = self.request
        if monitor:
            monitor.forget_strays(series)
            series = monitor.in_time_order(series, sort=True)
        else:
            series = series.in_time_order()
        series, open_step = self._evened(series, monitor.state.open_step if monitor else None)

        rows = len(series.channels)
        finished = finished_rows(series, request.until, monitor)
        if open_step and request.save:  # the next file will complete the last step
            finished = min(finished, rows - 1)
        plan = FilePlan(series, self._ignored(series), finished, np.zeros(rows, bool), open_step)
        if monitor is None:
            wanted = finished if request.train_size is None else training_rows(request.train_size, rows)
            return replace(plan, training_rows=min(wanted, finished))

        clock = series.clock
        if clock is None or clock.before is None:
            return replace(plan, follows_history=self._is_chained)
        earlier = int(np.searchsorted(clock.instants, clock.before, "right"))
        is_seen = (np.arange(rows) < earlier) & ~monitor.state.arrivals.are_late(clock.instants)
        return replace(plan, earlier_rows=earlier, is_seen=is_seen, follows_history=True)

    def _evened(self, series: Table, earlier: OpenStep | None) -> tuple[Table, OpenStep | None]:
        """Apply `--resample`, as `resampled` does. Without it, only warn of irregular steps."""
        if self.request.resample:
            return resampled(series, self.request.resample, earlier)
        report_irregular_steps(series.clock)
        return series, None

    def _trained_on(self, train: Table) -> Monitor:
        """Return a monitor that is fitted on the rows of `--train`, and has them as its history."""
        train, _ = self._evened(train.in_time_order(), None)
        monitor = self._fitted(train, is_stated_normal=True)
        with catch_warnings(action="ignore"):
            judged = monitor.feed(train, self._ignored(train), final=True, training_rows=len(train.channels))
        _warn_if_anomalous(monitor, judged.score, train)
        return monitor

    def _fitted(self, train: Table, is_stated_normal: bool) -> Monitor:
        """Return a new monitor. Unless the user said that the rows are normal, it relearns after a lasting change."""
        request = self.request
        if request.load:
            self._say_once("A series that is new is its own reference.")
        elif is_stated_normal:
            flag = "--train" if request.train is not None else "--train-size"
            self._say_once(f"Training on the {len(train.channels):,} rows of {flag}.", topic="training")
        else:
            self._say_once("The whole file is its own reference; --train or --train-size would state a normal part.")

        relearn = None if "relearn" in request.settings else not is_stated_normal
        method = self.store.steered(self.detector, relearn).method_
        # A new series takes its threshold, and if need be its step, from any other series of the source.
        other = next((each.state for each in self.monitors.values()), SeriesState())
        finds_counters = not request.read_options.channels
        monitor = Monitor.fitted(method, train, self._ignored(train), other.step, finds_counters)
        monitor.state.false_alarms = other.false_alarms
        monitor.state.threshold = other.threshold
        monitor.is_own_reference = not is_stated_normal
        return monitor

    def _scored(self, plan: FilePlan, monitor: Monitor) -> JudgedRows:
        """Score all the rows, and note in the monitor which of them it has now seen."""
        state = monitor.state
        clock = plan.series.clock
        has_new_rows = plan.earlier_rows < len(plan.ignored)
        has_late_rows = not plan.is_seen[: plan.earlier_rows].all()
        if plan.is_seen.any():
            self._say_once("Rows that the history already has are scored, but are not added to it.")
        if has_new_rows and len(monitor.stream.history):
            self._say_once(f"Going on from the {'saved history' if self.request.load else 'training file'}.")

        judged = judged_in_parts(monitor, plan)
        if has_late_rows and clock and state.step:
            self._say_once("Rows that arrived late are scored and raise events, but teach nothing.")
            state.arrivals.fill(clock.instants[: plan.earlier_rows], state.step)
        if has_new_rows:
            state.open_step = plan.open_step
        return judged

    def _with_file_flags(self, judged: JudgedRows, plan: FilePlan, monitor: Monitor) -> JudgedRows:
        """Return the rows with their final `flag`, and with `in_event` for the flags that are news."""
        judged = self._flagged(judged, monitor)
        flags = judged.flag
        if judged.band is not None:  # a period that is not over has yet to reach its total, so it shows no drop
            flags[plan.finished_rows :] &= Rules(only="rise").allow(judged)[plan.finished_rows :]
        if self._is_chained:
            return replace(judged, in_event=flags & ~plan.is_seen)

        in_event = flags.copy()
        clock = plan.series.clock
        if clock and clock.before is not None and monitor.state.step:
            pause = clock.instants[0] - clock.before
            if pause > _LONGEST_PAUSE * monitor.state.step:
                flags[0] = judged.score[0] > monitor.threshold  # the time between is no fault of this row
        return replace(judged, in_event=in_event)

    def _joined_to_open_event(self, found: SeriesResult, plan: FilePlan, monitor: Monitor) -> SeriesResult:
        """Mark the first event if it goes on from the file before, and note any that the next file may continue."""
        earlier = monitor.state.open_event
        flagged = np.flatnonzero(found.judged.in_event)
        if earlier and len(flagged) and not found.judged.absent[flagged[0]]:
            quiet_new_rows = flagged[0] - plan.earlier_rows
            if quiet_new_rows >= 0 and earlier.quiet_rows + quiet_new_rows <= JOINED_GAP:
                found = replace(found, continued=earlier)

        new_rows = plan.finished_rows - plan.earlier_rows
        if len(flagged) and new_rows > 0 and self.request.save:
            monitor.state.open_event = found.open_event(found.events(), plan.finished_rows)
        elif earlier and new_rows > 0:
            earlier.quiet_rows += new_rows
        return found


def _warn_if_anomalous(monitor: Monitor, scores: np.ndarray, train: Table) -> None:
    """Warn if rows that the user called normal have a score that normal rows would hardly ever reach."""
    if scores.max() > monitor.stream.fit.threshold_for(_CHANCE_OF_A_FALSE_DOUBT / len(scores), new_rows=False):
        row = train.channels.index[scores.argmax()]
        warn(f"The training part seems to hold an anomaly, near its row {row} (from 0).", stacklevel=2)
