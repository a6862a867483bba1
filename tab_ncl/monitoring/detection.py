"""Scoring and flagging every series of one file, and writing what was asked for."""

from pathlib import Path

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.files import write_csv
from tab_ncl.monitoring.file_session import FileSession
from tab_ncl.monitoring.monitor_store import MonitorStore, open_store
from tab_ncl.monitoring.request import DetectRequest
from tab_ncl.monitoring.series_result import EVENT_COLUMNS, TIME_COLUMNS, TIMES, SeriesResult, id_heading
from tab_ncl.monitoring.session import Say
from tab_ncl.monitoring.vanished import newly_vanished
from tab_ncl.reading.options import NoRows

_COLUMNS_WITHOUT_ROWS = ["timestamp", "score", "flag", "observed"]


class Detection(pd.DataFrame):
    """The rows that `detect` returns. Its `events` have a row for each event, with the times as timestamps."""

    _metadata = ["events"]  # noqa: RUF012  (pandas' way to give a frame an attribute)
    events: pd.DataFrame


def detect(request: DetectRequest, say: Say) -> Detection:
    """Carry out a request for a whole file, frame or array. `say` is told what was read and trained on."""
    with open_store(request) as store:
        found = _results(store, say)
        rows = _output_rows(found, keeps_file_order=not request.resample)
        by_series = {each.name: each.events() for each in found}
        events = [event for own in by_series.values() for event in own] + newly_vanished(store, found)
        timestamps = pd.DataFrame([event.pop(TIMES) for event in events], columns=TIME_COLUMNS)
        id_columns = store.dialect.id_columns if store.dialect else []
        event_rows = pd.DataFrame(events, columns=[*map(id_heading, id_columns), *EVENT_COLUMNS], dtype=object)

        if request.plot and found:
            from tab_ncl.monitoring.plot import write_plot

            title = request.data.name if isinstance(request.data, Path) else ""
            write_plot(request.plot, title, found, by_series)
        if request.out:
            write_csv(request.out, rows.drop(columns="observed"))
        if request.events:
            write_csv(request.events, event_rows)
        if request.save:  # last, so that rows whose results could not be written can be given again
            store.save(request.save)

    if isinstance(request.data, pd.DataFrame | pd.Series) and not request.resample:
        rows.index = request.data.index[sorted(row for each in found for row in each.places.index)]
    detection = Detection(rows)
    detection.events = event_rows.infer_objects().assign(**timestamps)
    detection.attrs = {
        "events": events,
        "thresholds": {each.name: each.threshold for each in found},
        "metrics": {each.name: each.metrics() for each in found if each.table and each.table.labels is not None},
    }
    return detection


def _results(store: MonitorStore, say: Say) -> list[SeriesResult]:
    """Read the request's data, and return what is found in each of its series."""
    request = store.request
    session = FileSession(store, say)
    training = None if request.train is None else session.read(request.train)
    try:
        table = session.read(request.data)
    except NoRows:
        if not request.load or request.until is None:
            raise
        say("Read no rows.")  # which is an event, if any were due
        return []
    say(f"Read {len(table.channels):,} rows; channels: {', '.join(table.channels)}.")
    found = session.feed(table, training)
    if not found:
        raise TabNclError("No series holds a number.")
    return found


def _output_rows(found: list[SeriesResult], keeps_file_order: bool) -> pd.DataFrame:
    if not found:
        return pd.DataFrame(columns=_COLUMNS_WITHOUT_ROWS)
    rows = pd.concat([each.rows() for each in found])
    if keeps_file_order:
        rows = rows.sort_index()
    return rows.reset_index(drop=True)
