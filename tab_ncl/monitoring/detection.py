"""Scoring and flagging every series of one file, and writing what was asked for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.catalog.loading import load_all
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors.inputs import as_floats
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import write_csv
from tab_ncl.metrics.protocols import TsbAdEvaluator, all_metrics, tsb_ad_buffer
from tab_ncl.monitoring.events import against_labels, find_events
from tab_ncl.monitoring.monitor import DEFAULT_DETECTOR, Monitor, Scored
from tab_ncl.monitoring.request import Request
from tab_ncl.monitoring.timing import report_irregular_steps, resampled, step_of
from tab_ncl.reading.delimited import RawTable
from tab_ncl.reading.formats import read_cells
from tab_ncl.reading.options import ReadOptions, training_rows
from tab_ncl.reading.roles import as_table
from tab_ncl.reading.table import Table
from tab_ncl.settings import resolve

EVENT_COLUMNS = ["start", "end", "peak", "kind", "channels", "score", "first_row", "last_row"]

Say = Callable[[str], None]


@dataclass(frozen=True)
class Detection:
    """Of one series, in time order."""

    name: str
    table: Table
    scored: Scored
    channels: list[str]
    threshold: float
    flags: np.ndarray
    training_rows: int

    @property
    def times(self) -> Any:
        return self.table.clock.written.array if self.table.clock else self.table.channels.index.tolist()

    def rows(self) -> pd.DataFrame:
        return scored_rows(self.table, self.scored.scores, self.flags)

    def events(self) -> list[dict[str, Any]]:
        scored, times, numbers = self.scored, self.times, self.table.channels.index
        by_term = {name: own > self.threshold for name, own in scored.explanation.by_term.items()}
        by_channel = np.where(scored.missing, np.finfo(np.float32).max, scored.explanation.by_channel)
        found = find_events(
            self.flags, scored.scores, scored.values, by_channel, by_term | {"missing": scored.missing.any(1)}
        )
        ids = {} if self.table.ids is None else self.table.ids.iloc[0].to_dict()
        return [
            ids
            | {"start": times[event.first], "end": times[event.last], "peak": times[event.peak], "kind": event.kind}
            | {"channels": ", ".join(self.channels[index] for index in event.channels)}
            | {
                "score": float(scored.scores[event.peak]),
                "first_row": int(numbers[event.first]),
                "last_row": int(numbers[event.last]),
            }
            for event in found
        ]

    def metrics(self) -> dict[str, float]:
        """Those of the flags, and then TSB-AD's of the scores."""
        if (labels := self.table.labels) is None:
            return {}
        if labels.all() or not labels.any():
            return against_labels(self.flags, labels)
        evaluator = TsbAdEvaluator(labels, tsb_ad_buffer(self.scored.values))
        return against_labels(self.flags, labels) | all_metrics(evaluator, self.scored.scores)


def scored_rows(table: Table, scores: np.ndarray, flags: np.ndarray) -> pd.DataFrame:
    index = table.channels.index
    position = {"timestamp": table.clock.written.to_numpy()} if table.clock else {"row": index}
    ids = {} if table.ids is None else {name: column.to_numpy() for name, column in table.ids.items()}
    return pd.DataFrame(ids | position | {"score": scores, "flag": flags.astype(int)}, index=index)


def detect(request: Request, say: Say) -> pd.DataFrame:
    first = open_monitor(request)
    say(f"Detector: {first.detector.spec.name}{f', from {request.load}' if request.load else ''}.")
    table = table_of(request.data, request.reading, first if request.load else None)
    say(f"Read {len(table.channels):,} rows; channels: {', '.join(table.channels)}.")
    every_series = _prepared(table, request)
    if request.save and len(every_series) > 1:
        raise TabNclError(f"--save stores the detector of one series, but the file holds {len(every_series)}.")
    training = {} if request.train is None else _prepared(table_of(request.train, request.reading), request)
    detections: list[Detection] = []
    for name, series in every_series.items():
        monitor = open_monitor(request) if detections else first
        if training and name not in training and "" not in training:
            raise TabNclError(f"The training file has no series {name!r}.")
        with _blaming(monitor, name):
            train = training.get(name, training.get(""))
            detections.append(
                _detect_one(name, series, train, monitor, request, say if not detections else lambda _: None)
            )
    rows = pd.concat([each.rows() for each in detections])
    rows = (rows if request.resample else rows.sort_index()).reset_index(drop=True)
    events = [event for each in detections for event in each.events()]
    _write(
        request,
        rows,
        pd.DataFrame(events, columns=[*([] if table.ids is None else table.ids), *EVENT_COLUMNS]),
        detections,
        first,
    )
    rows.attrs = {
        "events": events,
        "thresholds": {each.name: each.threshold for each in detections},
        "metrics": {each.name: each.metrics() for each in detections if table.labels is not None},
    }
    return rows


def open_monitor(request: Request) -> Monitor:
    device = request.device or "auto"
    if request.load:
        detector, description = load_all(request.load, device, request.detector, request.settings)[0]
        return Monitor(detector, description.get("monitor"))
    spec = find_detector(request.detector or DEFAULT_DETECTOR)
    settings = resolve(spec.name, spec.settings, request.settings)
    return Monitor(create(spec, request.seed or 0, device=device, precision=request.precision or "auto", **settings))


def table_of(data: Any, options: ReadOptions, loaded: Monitor | None = None) -> Table:
    """A few rows say little about their columns, so a saved detector's names decide where they can."""
    if isinstance(data, RawTable):
        raw = data
    elif isinstance(data, Path):
        raw = read_cells(data, options)
    elif isinstance(data, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(data).rename(columns=str)
        raw = RawTable(frame.reset_index(drop=not isinstance(frame.index, pd.DatetimeIndex), allow_duplicates=True))
    else:
        values = np.atleast_1d(as_floats(data))
        frame = pd.DataFrame(values.reshape(len(values), -1) if values.size else [])
        options = replace(
            options, time_column="none", label_column="none", channels=tuple(f"column {n + 1}" for n in frame)
        )
        raw = RawTable(frame.set_axis([""] * frame.shape[1], axis=1), has_header=False)
    if loaded and raw.has_header:
        names, time_column = loaded.detector.channels or [], loaded.habits.time_column
        if not options.channels and set(names) <= set(raw.frame):
            options = replace(options, channels=tuple(names))
        if options.time_column is None and not loaded.habits.dated and time_column in raw.frame:
            options = replace(options, time_column=time_column)
    return as_table(raw, options)


def _prepared(table: Table, request: Request) -> dict[str, Table]:
    ordered = {name: series.in_time_order() for name, series in table.each_series().items()}
    if request.resample:
        return {name: resampled(series, request.resample) for name, series in ordered.items()}
    for series in ordered.values():
        report_irregular_steps(series.clock, step_of(series.clock))
    return ordered


@contextmanager
def _blaming(monitor: Monitor, series: str) -> Iterator[None]:
    try:
        yield
    except TabNclError as error:
        if not series:
            raise
        raise TabNclError(f"In the series {series!r}: {error}") from error
    except Exception as error:  # plugins raise what they like
        raise TabNclError(f"{monitor.detector.spec.name} failed on this series with {describe(error)}") from error


def set_sensitivity(monitor: Monitor, request: Request) -> None:
    """What is asked for replaces what was saved."""
    if request.false_alarms is not None or request.threshold is not None:
        monitor.habits.false_alarms, monitor.habits.threshold = request.false_alarms, request.threshold


def _detect_one(
    name: str, series: Table, train: Table | None, monitor: Monitor, request: Request, say: Say
) -> Detection:
    rows, own_rows = len(series.channels), 0
    if not request.load:
        if train is not None:
            say(f"Training on the {len(train.channels):,} rows of --train.")
        elif request.train_size is not None:
            train = series.rows(np.arange(own_rows := training_rows(request.train_size, rows)))
            say(f"Training on the first {own_rows:,} rows (--train-size).")
        else:
            say("The whole file is its own reference; --train or --train-size would state a normal part.")
        monitor.fit(train or series, find_counters=not request.reading.channels, is_stated_normal=train is not None)
    set_sensitivity(monitor, request)
    is_own_reference = not request.load and train is None
    # Without timestamps, only saving the advanced state shows that the files are meant to follow each other.
    chained = bool(request.load and request.save and not series.clock and monitor.detector.recent_history)
    follows = bool(request.load and series.ids is None and (chained or monitor.follows(series)))
    if follows:
        say("Going on from the saved history.")
    scored = monitor.score(series, follows, train_start=0 if own_rows or is_own_reference else None)
    threshold = monitor.threshold(new_rows=not is_own_reference)
    flags = scored.scores > threshold
    if request.threshold is None:
        flags |= scored.missing.any(1)
    if request.save and not _is_older(series, monitor):
        monitor.advance(series, scored.history)
    channels = (series.has_header and monitor.detector.channels) or list(series.channels)
    return Detection(name, series, scored, channels, threshold, flags, own_rows)


def _is_older(series: Table, monitor: Monitor) -> bool:
    last = monitor.habits.last_instant
    return bool(series.clock and last is not None and series.clock.instants[-1] < last)


def _write(
    request: Request, rows: pd.DataFrame, events: pd.DataFrame, detections: list[Detection], monitor: Monitor
) -> None:
    if request.plot:
        from tab_ncl.monitoring.plot import write_plot

        title = request.data.name if isinstance(request.data, Path) else ""
        write_plot(request.plot, title, [_panels(each) for each in detections])
    if request.out:
        write_csv(request.out, rows)
    if request.events:
        write_csv(request.events, events)
    if request.save:  # last, so that rows whose results could not be written can be given again
        monitor.save(request.save)


def _panels(found: Detection) -> Any:
    from tab_ncl.monitoring.plot import Panels

    clock, scored = found.table.clock, found.scored
    leading = np.argsort(-np.nan_to_num(scored.explanation.by_channel).max(0), kind="stable")
    times = (
        np.arange(len(found.flags))
        if clock is None
        else pd.to_datetime(clock.instants, unit="s").to_numpy()
        if clock.dated
        else clock.instants
    )
    lines = {found.channels[index]: scored.values[:, index] for index in leading}
    return Panels(
        found.name, times, lines, scored.scores, found.threshold, found.flags, found.table.labels, found.training_rows
    )
