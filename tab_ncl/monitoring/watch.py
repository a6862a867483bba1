"""Every series of one source, each with its monitor: opening them, feeding them tables, and saving them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.catalog.loading import load_all
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.inputs import as_floats, require_moderate
from tab_ncl.detectors.storage import Snapshot, write_snapshots
from tab_ncl.errors import TabNclError, failure
from tab_ncl.monitoring.findings import Findings, places_of, vanishing
from tab_ncl.monitoring.holidays import holiday_days
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.request import DEFAULT_DETECTOR, Request
from tab_ncl.monitoring.timing import report_irregular_steps, resampled
from tab_ncl.reading.delimited import RawTable
from tab_ncl.reading.formats import read_cells
from tab_ncl.reading.options import Reading, training_rows
from tab_ncl.reading.roles import as_table
from tab_ncl.reading.table import Table
from tab_ncl.settings import resolve

Say = Callable[[str], None]


class Watch:
    def __init__(self, request: Request, say: Say) -> None:
        self.request, self.say, self._said = request, say, set[str]()
        self.monitors: dict[str, Monitor] = {}
        self.reading: Reading | None = None
        self._ids: dict[str, dict[str, Any]] = {}
        self._waiting: dict[str, pd.DataFrame] = {}
        """Where each series' rows without a score belong in the output."""
        self._changes: dict[str, Any] = {} if request.relearn is None else {"relearns": request.relearn}
        if request.holidays is not None:
            self._changes["holidays"] = holiday_days(request.holidays, request.reading.date_order)
        self.detector = self._loaded(request.load) if request.load else self._created()
        if (request.relearn or request.holidays is not None) and not self.detector.forecasts_by_the_calendar:
            raise TabNclError(f"--relearn and --holidays need a detector that forecasts, such as {DEFAULT_DETECTOR}.")
        say(f"Detector: {self.detector.spec.name}{f', from {request.load}' if request.load else ''}.")

    def _created(self) -> Detector:
        request = self.request
        spec = find_detector(request.detector or DEFAULT_DETECTOR)
        hardware = {"device": request.device or "auto", "precision": request.precision or "auto"}
        return create(spec, request.seed or 0, **hardware, **resolve(spec.name, spec.settings, request.settings))

    def _loaded(self, path: Path) -> Detector:
        request = self.request
        for detector, saved in load_all(path, request.device or "auto", request.detector, request.settings):
            name, self.reading = saved.get("series", ""), Reading(**saved.get("reading") or {})
            self.reading = replace(self.reading, channels=self.reading.channels or detector.channels or [])
            detector.circumstances = replace(detector.circumstances, **self._changes)
            self.monitors[name], self._ids[name] = Monitor(detector, saved.get("monitor")), saved.get("ids", {})
        return detector

    def read(self, data: Any) -> Table:
        """A file, a frame, an array or some lines, as the source was read before. It settles what was still open."""
        options, known = self.request.reading, self.reading
        if isinstance(data, RawTable):
            raw = data
        elif isinstance(data, Path):
            raw = read_cells(data, options, known.delimiter if known else None)
        elif isinstance(data, pd.DataFrame | pd.Series):
            frame = pd.DataFrame(data).rename(columns=str)
            frame = frame.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame
            raw = RawTable(frame.reset_index(drop=not isinstance(frame.index, pd.DatetimeIndex), allow_duplicates=True))
        else:
            values = np.atleast_1d(as_floats(data))
            frame = pd.DataFrame(values.reshape(len(values), -1) if values.size else [])
            names = tuple(f"column {number + 1}" for number in frame)
            options, known = replace(options, time_column="none", label_column="none", channels=names), None
            raw = RawTable(frame.set_axis([""] * frame.shape[1], axis=1), has_header=False)
        table = as_table(raw, options, known)
        self.reading = table.reading
        return table

    def require_known(self, table: Table) -> None:
        """Raise now whatever `feed` would raise about these rows, after it had taken some of them."""
        if new := [name for name in table.each_series() if name not in self.monitors]:
            raise TabNclError(f"The series {new[0]!r} is not in the saved file, and only a file can add one.")
        if table.channels.shape[1] != self.detector.channel_count:
            raise TabNclError(f"It has {table.channels.shape[1]} channel(s), not {self.detector.channel_count}.")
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
                self.monitors[name] = deepcopy(shared)
            with self._blaming(name):
                found.append(self._feed_one(name, series, normal.get(name, normal.get("")), piped))
        if shared:
            del self.monitors[""]
        return found

    def _feed_one(self, name: str, series: Table, train: Table | None, piped: bool) -> Findings:
        request, own_rows, monitor = self.request, 0, self.monitors.get(name)
        if holds_training := monitor is None and train is None:
            series = self._evened(series.in_time_order())
            own_rows = 0 if request.train_size is None else training_rows(request.train_size, len(series.channels))
            monitor = self._fitted(series.rows(np.arange(own_rows)) if own_rows else series, stated=bool(own_rows))
        else:
            monitor = monitor or self._fitted(self._evened(train.in_time_order()), stated=True)  # type: ignore[union-attr]
            series = monitor.in_time_order(series, sort=not piped)
            series = series if piped else self._evened(series)
        if request.false_alarms is not None or request.threshold is not None:  # they replace what was saved
            monitor.state.false_alarms, monitor.state.threshold = request.false_alarms, request.threshold
        # Without timestamps, only saving the advanced state shows that the files are meant to follow each other.
        chained = piped or bool(request.load and request.save)
        if monitor.take(series, holds_training, chained) and not piped:
            self._say_once(f"Going on from the {'saved history' if request.load else 'training file'}.")
        if not (piped or holds_training):
            monitor.grow_up()
        self.monitors[name] = monitor
        self._ids[name] = {} if series.ids is None else series.ids.iloc[:1].astype(object).to_dict("records")[0]
        self._waiting[name] = pd.concat([self._waiting.get(name), places_of(series)]) if piped else places_of(series)
        channels = (series.has_header and monitor.detector.channels) or list(series.channels)
        return replace(self._released(name, final=not piped), channels=channels, table=series, training_rows=own_rows)

    def _fitted(self, train: Table, stated: bool) -> Monitor:
        if self.request.load:
            self._say_once("A series that is new is its own reference.")
        elif stated:
            source = "--train" if self.request.train is not None else "--train-size"
            self._say_once(f"Training on the {len(train.channels):,} rows of {source}.", "training")
        else:
            self._say_once("The whole file is its own reference; --train or --train-size would state a normal part.")
        monitor, circumstances = Monitor(self.detector.__sklearn_clone__()), self.detector.circumstances
        circumstances = replace(replace(circumstances, relearns=not stated), **self._changes)
        monitor.fit(train, circumstances, not self.request.reading.channels, stated)
        if known := next(iter(self.monitors.values()), None):
            monitor.state.false_alarms, monitor.state.threshold = known.state.false_alarms, known.state.threshold
        return monitor

    def _evened(self, series: Table) -> Table:
        if self.request.resample:
            return resampled(series, self.request.resample)
        report_irregular_steps(series.clock)
        return series

    def _released(self, name: str, final: bool) -> Findings:
        monitor = self.monitors[name]
        scored, waiting = monitor.release(final), self._waiting[name]
        places, self._waiting[name] = waiting[: len(scored.scores)], waiting[len(scored.scores) :]
        channels = monitor.detector.channels or [f"column {n + 1}" for n in range(monitor.detector.channel_count)]
        return Findings(name, self._ids[name], places, scored, channels)

    def flush(self) -> list[Findings]:
        """For the rows that still wait, as if their series ended here."""
        return [self._released(name, final=True) for name, waiting in self._waiting.items() if len(waiting)]

    def vanished(self, found: list[Findings]) -> list[dict[str, Any]]:
        """An event for each series that has newly fallen silent while the others went on."""
        ends = [x.table.clock.instants[-1] for x in found if x.table and x.table.clock and x.table.clock.dated]
        events, now = [], max(ends, default=-np.inf)
        for name, monitor in self.monitors.items():
            state = monitor.state
            if state.step and state.last_instant is not None and not state.has_vanished and name:
                state.has_vanished = bool((now - state.last_instant) / state.step > state.gaps.usual_absence + 0.5)
                events += [vanishing(self._ids[name], state.last_instant + state.step, now)] * state.has_vanished
        return events

    def save(self, path: Path) -> None:
        reading, snapshots = self.reading and asdict(self.reading), []
        for name, monitor in self.monitors.items():
            saved, ids = monitor.snapshot(), {column: str(value) for column, value in self._ids[name].items()}
            snapshots.append(
                Snapshot(saved.description | {"series": name, "ids": ids, "reading": reading}, saved.arrays)
            )
        write_snapshots(path, snapshots)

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
