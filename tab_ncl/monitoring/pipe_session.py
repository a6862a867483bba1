"""Scoring a source whose rows arrive a few at a time, and giving each row back once its score is final."""

from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.detectors.inputs import require_moderate
from tab_ncl.errors import TabNclError
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.monitor_store import MonitorStore
from tab_ncl.monitoring.series_result import SeriesResult, places_of
from tab_ncl.monitoring.session import DetectionSession
from tab_ncl.reading.table import Table


class PipeSession(DetectionSession):
    """Feeds loaded monitors. It fits nothing, and never reorders rows."""

    def __init__(self, store: MonitorStore) -> None:
        super().__init__(store, say=lambda sentence: None)
        self._waiting: dict[str, pd.DataFrame] = {}
        """For each series: where its rows without a final score belong in the output."""
        self._history_ends: dict[str, float | None] = {}
        """For each series: the last instant of its saved history."""

    def require_known(self, table: Table) -> None:
        """Raise now whatever `feed` would raise about these rows only after it had taken some of them."""
        new = [name for name in table.each_series() if name not in self.monitors]
        if new:
            raise TabNclError(f"The series {new[0]!r} is not in the saved file, and only a file can add one.")
        trained = max(monitor.stream.history.channels for monitor in self.monitors.values())
        if table.channels.shape[1] != trained:
            raise TabNclError(f"It has {table.channels.shape[1]} channel(s), not {trained}.")
        require_moderate(table.channels.to_numpy())

    def feed(self, table: Table) -> list[SeriesResult]:
        """Take some rows, and return each series' rows whose scores are now final."""
        found = []
        for name, series, _ in self._each_series(table, training=None):
            with self._blaming(name):
                found += self._feed_series(name, series)
        return found

    def flush(self) -> list[SeriesResult]:
        """Judge the rows that still wait, as if their series ended here."""
        found = []
        for name in self._waiting:
            found += self._released(name, self.monitors[name].flush())
        return found

    def _feed_series(self, name: str, series: Table) -> list[SeriesResult]:
        """Give one series' monitor the rows that it has not seen, and return the results that are now final."""
        monitor = self.monitors[name]
        self._adopt(name, monitor, series)
        if name not in self._waiting:
            monitor.forget_strays(series)
            self._history_ends[name] = monitor.state.last_instant

        is_seen = self._already_seen(name, series)
        if is_seen.any():
            warn("Rows that the saved history already has are passed over.", stacklevel=2)
        if is_seen.all():
            return []
        series = monitor.in_time_order(series.rows(np.flatnonzero(~is_seen)), sort=False)
        self._waiting[name] = pd.concat([self._waiting.get(name), places_of(series)])
        return self._released(name, monitor.feed(series, self._ignored(series), final=False))

    def _already_seen(self, name: str, series: Table) -> np.ndarray:
        """Return the rows that the saved history has. Any that fill a hole in it are news, and are noted there."""
        state = self.monitors[name].state
        clock = series.clock
        history_end = self._history_ends[name]
        if clock is None or clock.only_times_of_day or history_end is None:
            return np.zeros(len(series.channels), bool)
        is_late = state.arrivals.are_late(clock.instants)
        if is_late.any() and state.step:
            state.arrivals.fill(clock.instants[is_late], state.step)
        return (clock.instants <= history_end) & ~is_late

    def _released(self, name: str, judged: JudgedRows) -> list[SeriesResult]:
        """Return the rows that have just been judged, with their places in the output."""
        if not len(judged):
            return []
        monitor = self.monitors[name]
        places = self._waiting[name][: len(judged)]
        self._waiting[name] = self._waiting[name][len(judged) :]
        fit = monitor.stream.fit
        channels = fit.channels or [f"column {number + 1}" for number in range(fit.training.channels)]
        judged = self._flagged(judged, monitor)
        return [SeriesResult(name, self.store.ids[name], places, judged, monitor.threshold, channels)]
