"""Scoring and flagging every series of one file, and writing what was asked for."""

from pathlib import Path

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.files import write_csv
from tab_ncl.monitoring.monitor_store import opened
from tab_ncl.monitoring.request import DetectRequest
from tab_ncl.monitoring.series_result import EVENT_COLUMNS, TIMES, SeriesResult, id_heading
from tab_ncl.monitoring.session import DetectionSession, Say
from tab_ncl.reading.options import NoRows
from tab_ncl.reading.table import Table

_NO_ROWS = ["timestamp", "score", "flag", "observed"]


class Detection(pd.DataFrame):
    """The rows that `detect` returns."""

    _metadata = ["events"]  # noqa: RUF012  (pandas' way to give a frame an attribute)
    events: pd.DataFrame
    """A row for each event, with its times as timestamps."""


def detect(request: DetectRequest, say: Say) -> Detection:
    with opened(request) as store:
        return _detect(DetectionSession(store, say), request, say)


def _findings(
    session: DetectionSession, request: DetectRequest, training: Table | None, say: Say
) -> list[SeriesResult]:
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


def _detect(session: DetectionSession, request: DetectRequest, say: Say) -> Detection:
    training = None if request.train is None else session.read(request.train)
    found = _findings(session, request, training, say)
    rows = pd.concat([each.rows() for each in found]) if found else pd.DataFrame(columns=_NO_ROWS)
    rows = (rows if request.resample else rows.sort_index()).reset_index(drop=True)
    id_columns = session.store.dialect.id_columns if session.store.dialect else []
    by_series = {each.name: each.events() for each in found}
    events = [*(event for own in by_series.values() for event in own), *session.vanished(found)]
    times = pd.DataFrame([event.pop(TIMES) for event in events], columns=EVENT_COLUMNS[:3])
    listed = pd.DataFrame(events, columns=[*map(id_heading, id_columns), *EVENT_COLUMNS], dtype=object)
    if request.plot and found:
        from tab_ncl.monitoring.plot import write_plot

        write_plot(request.plot, request.data.name if isinstance(request.data, Path) else "", found, by_series)
    if request.out:
        write_csv(request.out, rows.drop(columns="observed"))
    if request.events:
        write_csv(request.events, listed)
    if request.save:  # last, so that rows whose results could not be written can be given again
        session.store.save(request.save)
    if isinstance(request.data, pd.DataFrame | pd.Series) and not request.resample:
        rows.index = request.data.index[sorted(row for each in found for row in each.places.index)]
    rows = Detection(rows)
    rows.events = listed.infer_objects().assign(**times)
    rows.attrs = {
        "events": events,
        "thresholds": {each.name: each.threshold for each in found},
        "metrics": {each.name: each.metrics() for each in found if each.table and each.table.labels is not None},
    }
    return rows
