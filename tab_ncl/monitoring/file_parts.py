"""A file's three parts: rows that the history has, new rows, and a period that is not over. Only new rows teach."""

from dataclasses import replace
from typing import Any

import numpy as np

from tab_ncl.detectors.stream import Judged, joined
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.steering import instant_of
from tab_ncl.reading.table import Table
from tab_ncl.signal.calendar import period_ends, usual_step


def finished_rows(series: Table, until: Any, monitor: Monitor | None) -> int:
    """How many rows stand for a period that is over by `--until`."""
    if until is None:
        return len(series.channels)
    instant = instant_of(until, clock := series.clock)
    assert clock is not None
    step = (monitor.state.step if monitor else usual_step(clock.instants)) or 0
    return int(np.searchsorted(period_ends(clock.instants, step), instant, "right"))


def judged_in_parts(monitor: Monitor, series: Table, ignored: np.ndarray, new: slice, own_rows: int) -> Judged:
    """The rows outside `new` are scored by copies of the monitor. The first `own_rows` are its training part."""
    rows, parts = np.arange(len(ignored)), []
    if new.start:
        ahead = new.start + (monitor.stream.delay if monitor.stream.fit.reach else len(rows))
        (look := monitor.copy()).restart(seen := series.rows(rows[:ahead]))
        parts.append({key: x[: new.start] for key, x in look.feed(seen, ignored[:ahead], True).items()})
    if len(rows[new]):
        parts.append(monitor.feed(series.rows(rows[new]), ignored[new], True, own_rows))
    if len(unfinished := rows[max(new.start, new.stop) :]):
        piece, look = series.rows(unfinished), monitor.copy()
        piece = replace(piece, clock=piece.clock and replace(piece.clock, before=look.state.last_instant))
        parts.append(look.feed(piece, ignored[unfinished], True))
    return joined(parts)
