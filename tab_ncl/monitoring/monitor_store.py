"""The series of one source, each with its monitor: made or loaded, and saved."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tab_ncl.catalog.loading import load_all
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.storage import Snapshot, write_snapshots
from tab_ncl.errors import TabNclError
from tab_ncl.monitoring.alarms.holidays import calendars
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.request import DEFAULT_DETECTOR, DetectRequest
from tab_ncl.monitoring.series_state import SeriesState
from tab_ncl.reading.options import Dialect
from tab_ncl.settings import resolve

_LONGEST_WAIT = 60  # seconds, for another job that saves to the same file


@contextmanager
def open_store(request: DetectRequest) -> Iterator["MonitorStore"]:
    """Create or load the monitors that a request needs.

    If it saves them, the file is locked until the block ends. Of two jobs that overlapped, one would lose its rows.
    """
    with ExitStack() as locks:
        if request.save and not request.save.is_fifo():
            target = request.save.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                locks.enter_context(FileLock(target.with_name(f".{target.name}.lock"), _LONGEST_WAIT))
            except Timeout as error:
                raise TabNclError(f"Another job has held {request.save} for {_LONGEST_WAIT} seconds.") from error
        yield MonitorStore(request)


class MonitorStore:
    """All that a saved file of `detect` holds.

    Attributes:
        request: What the user asked for.
        monitors: Each series' monitor, by the series' name.
        ids: Each series' values in the id columns, by the series' name.
        dialect: How the source is written, once some of it has been read.
        source: What a pipe has noted of its input, to recognise it if it is given again.
        detector: The loaded detector, or the unfitted one that new monitors are made from.
    """

    def __init__(self, request: DetectRequest) -> None:
        self.request = request
        self.monitors: dict[str, Monitor] = {}
        self.ids: dict[str, dict[str, Any]] = {}
        self.dialect: Dialect | None = None
        self.source: dict[str, Any] = {}
        self.detector = self._loaded(request.load) if request.load else self._created()

    def _created(self) -> Detector:
        request = self.request
        spec = find_detector(request.detector or DEFAULT_DETECTOR)
        hardware = {"device": request.device or "auto", "precision": request.precision or "auto"}
        return create(spec, request.seed or 0, **hardware, **resolve(spec.name, spec.settings, request.settings))

    def steered(self, detector: Detector, relearn: bool | None) -> Detector:
        """Return an unfitted copy of the detector, with `--relearn` and `--holidays` as its settings.

        Without `--relearn`, the given `relearn` holds, and if that is None too, the detector's own setting does.
        """
        request = self.request
        copy = detector.__sklearn_clone__()
        if not copy.method_.forecasts:
            return copy
        if request.relearn is not None:
            relearn = request.relearn
        elif relearn is None:
            relearn = copy.settings["relearn"]
        holidays = calendars(request.holidays or (), request.read_options.date_order)
        return copy.set_params(relearn=relearn, holidays=[*copy.settings["holidays"], *holidays])

    def _loaded(self, path: Path) -> Detector:
        """Make a monitor of each series in a saved file. Return one of their detectors, which are all of one kind."""
        request = self.request
        for detector, saved in load_all(path, request.device or "auto", request.detector, request.settings):
            name = saved.get("series", "")
            dialect = Dialect(**saved.get("reading") or {})
            stream = detector.stream_
            assert stream is not None
            self.dialect = replace(dialect, channels=dialect.channels or stream.fit.channels or [])
            if detector.method_.forecasts:
                stream.fit = replace(stream.fit, method=self.steered(detector, None).method_)
            self.monitors[name] = Monitor(stream, SeriesState.of(saved.get("monitor") or _state_of(stream.history)))
            self.ids[name] = saved.get("ids", {})
            self.source = saved.get("source", {})
        return detector

    def save(self, path: Path) -> None:
        shared = {"reading": self.dialect and asdict(self.dialect), "source": self.source}
        snapshots = []
        for name, monitor in self.monitors.items():
            saved = monitor.snapshot()
            ids = {column: str(value) for column, value in self.ids[name].items()}
            snapshots.append(Snapshot(saved.description | {"series": name, "ids": ids} | shared, saved.arrays))
        write_snapshots(path, snapshots)


def _state_of(history: Rows) -> dict[str, Any]:
    """Return a series' state for a detector that was saved from Python, and not by `detect`."""
    if not history.step or history.times is None or not len(history):
        return {}
    return {"step": history.step, "dated": True, "last_instant": float(history.times[-1])}
