"""What scoring a file and scoring a pipe share: reading the source, finding each series' monitor, and flagging."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from warnings import warn

import numpy as np

from tab_ncl.errors import TabNclError, failure
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.monitor_store import MonitorStore
from tab_ncl.monitoring.request import DEFAULT_DETECTOR
from tab_ncl.monitoring.sources import read_table
from tab_ncl.monitoring.steering import Rules, ignored_rows, read_spans
from tab_ncl.reading.table import Table

Say = Callable[[str], None]
"""Tells the user one sentence."""


class DetectionSession:
    """One call of `detect` on one source.

    Attributes:
        store: The monitors of the source's series.
        request: What the user asked for.
        monitors: Those monitors, by the series' name. A source of one series has the empty name.
        detector: The detector that was loaded, or that new monitors are made from.
    """

    def __init__(self, store: MonitorStore, say: Say) -> None:
        request = store.request
        self.store = store
        self.request = request
        self.monitors = store.monitors
        self.detector = store.detector
        self._say = say
        self._said = set[str]()
        self._rules = Rules(request.only, request.min_change, request.min_size)
        self._spans = None if request.ignore is None else read_spans(request.ignore)

        needs_forecasts = request.relearn or request.holidays or self._rules != Rules()
        if needs_forecasts and not self.detector.method_.forecasts:
            flags = "--relearn, --holidays, --only, --min-change and --min-size"
            raise TabNclError(f"{flags} need a detector that forecasts, such as {DEFAULT_DETECTOR}.")
        origin = f", from {request.load}" if request.load else ""
        say(f"Detector: {self.detector.spec.name}{origin}.")

    def read(self, data: Any) -> Table:
        """Read a file, a frame, an array or some parsed lines in the source's dialect, and update that dialect."""
        table = read_table(data, self.request.read_options, self.store.dialect)
        self.store.dialect = table.dialect
        return table

    def _each_series(self, table: Table, training: Table | None) -> Iterator[tuple[str, Table, Table | None]]:
        """Yield the name, the rows and any training rows of each series in the table.

        If one unnamed monitor was loaded and the table has several series, each gets a copy of that monitor.
        """
        every_series = table.each_series()
        shared = self._shared_monitor(table)
        normal = {} if training is None else training.each_series()
        for name, series in every_series.items():
            if name and name not in self.monitors and not np.isfinite(series.channels.to_numpy()).any():
                warn(f"The series {name!r} holds no numbers, and is left out.", stacklevel=2)
                continue
            train = normal.get(name, normal.get(""))
            if normal and train is None:
                raise TabNclError(f"The training file has no series {name!r}.")
            if shared:
                self.monitors[name] = shared.copy()
            if name and series.has_header:
                series, train = self._with_its_own_channels(name, series, train)
            yield name, series, train
        if shared:
            del self.monitors[""]

    def _shared_monitor(self, table: Table) -> Monitor | None:
        """Return the one loaded monitor if it is to serve several series. Refuse any other mismatch of the two."""
        if table.ids is None:
            if self.monitors and "" not in self.monitors:
                mismatch = "holds several series, but these rows hold one, with no name"
                raise TabNclError(f"{self.request.load} {mismatch}; --id-column may settle it.")
            return None
        if "" in self.monitors and self.request.save:
            mismatch = "holds one series, but these rows hold several"
            raise TabNclError(f"{self.request.load} {mismatch}; --id-column may settle it.")
        return self.monitors.get("")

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
        if train:
            train = replace(train, channels=train.channels[own])
        return replace(series, channels=series.channels.drop(columns=lacking)), train

    def _adopt(self, name: str, monitor: Monitor, series: Table) -> None:
        """Keep the monitor in the store, with the series' ids and with any threshold that the user now asks for."""
        request = self.request
        self.monitors[name] = monitor
        self.store.ids[name] = {}
        if series.ids is not None:
            (self.store.ids[name],) = series.ids.iloc[:1].astype(object).to_dict("records")
        if request.false_alarms is not None or request.threshold is not None:
            monitor.state.false_alarms = request.false_alarms
            monitor.state.threshold = request.threshold

    def _ignored(self, series: Table) -> np.ndarray:
        """Return the rows (T,) that `--ignore` covers."""
        return ignored_rows(self._spans, series)

    def _flagged(self, judged: JudgedRows, monitor: Monitor) -> JudgedRows:
        """Return the rows with their final flags. A threshold of the user's own flags by the score alone."""
        if monitor.state.threshold is not None:
            flags = (judged.score > monitor.threshold) & self._rules.allow(judged)
        else:
            flags = (judged.flag | np.isinf(judged.observed).any(1)) & self._rules.allow(judged)
            flags |= judged.missing.any(1)
        return replace(judged, flag=flags & ~judged.ignored)

    def _say_once(self, sentence: str, topic: str | None = None) -> None:
        """Say the sentence unless it, or another on the same `topic`, was said for an earlier series."""
        topic = topic or sentence
        if topic not in self._said:
            self._said.add(topic)
            self._say(sentence)

    @contextmanager
    def _blaming(self, series: str) -> Iterator[None]:
        """Make any error within this say which series, or which detector, it arose in."""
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
