"""Scoring and flagging every series of one file, and writing what was asked for."""

from pathlib import Path

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.files import write_csv
from tab_ncl.monitoring.findings import EVENT_COLUMNS, TIMES, id_heading
from tab_ncl.monitoring.request import Request
from tab_ncl.monitoring.roster import opened
from tab_ncl.monitoring.watch import Say, Watch


class Detection(pd.DataFrame):
    """The rows that `detect` returns."""

    _metadata = ["events"]  # noqa: RUF012  (pandas' way to give a frame an attribute)
    events: pd.DataFrame
    """A row for each event, with its times as timestamps."""


def detect(request: Request, say: Say) -> Detection:
    with opened(request) as roster:
        return _detect(Watch(roster, say), request, say)


def _detect(watch: Watch, request: Request, say: Say) -> Detection:
    training = None if request.train is None else watch.read(request.train)
    table = watch.read(request.data)
    say(f"Read {len(table.channels):,} rows; channels: {', '.join(table.channels)}.")
    if not (found := watch.feed(table, training)):
        raise TabNclError("No series holds a number.")
    rows = pd.concat([each.rows() for each in found])
    rows = (rows if request.resample else rows.sort_index()).reset_index(drop=True)
    by_series = {each.name: each.events() for each in found}
    events = [*(event for own in by_series.values() for event in own), *watch.vanished(found)]
    times = pd.DataFrame([event.pop(TIMES) for event in events], columns=EVENT_COLUMNS[:3])
    listed = pd.DataFrame(events, columns=[*map(id_heading, table.reading.id_columns), *EVENT_COLUMNS], dtype=object)
    if request.plot:
        from tab_ncl.monitoring.plot import write_plot

        write_plot(request.plot, request.data.name if isinstance(request.data, Path) else "", found, by_series)
    if request.out:
        write_csv(request.out, rows.drop(columns="observed"))
    if request.events:
        write_csv(request.events, listed)
    if request.save:  # last, so that rows whose results could not be written can be given again
        watch.roster.save(request.save)
    if isinstance(request.data, pd.DataFrame | pd.Series) and not request.resample:
        rows.index = request.data.index[sorted(row for each in found for row in each.places.index)]
    rows = Detection(rows)
    rows.events = listed.infer_objects().assign(**times)
    rows.attrs = {
        "events": events,
        "thresholds": {each.name: each.threshold for each in found},
        "metrics": {each.name: each.metrics() for each in found if table.labels is not None},
    }
    return rows
