"""A file's three parts: rows from before the history's end, new rows, and a period that is not over."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tab_ncl.detectors.scored_rows import joined
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.steering import instant_of
from tab_ncl.monitoring.timing import OpenStep
from tab_ncl.reading.table import Table
from tab_ncl.signal.calendar import period_ends, usual_step


@dataclass(frozen=True)
class FilePlan:
    """What each of one series' rows in a file is for.

    Attributes:
        series: The rows, in time order.
        ignored: (T,): those that `--ignore` covers.
        finished_rows: How many stand for a period that is over.
        is_seen: (T,): those that the history has already.
        open_step: What the next file needs of the last step of `--resample`.
        earlier_rows: How many come before the history's end. Any that it lacks have arrived late.
        training_rows: How many the detector is to be fitted on, if it has no other training part.
        follows_history: Whether the new rows go on from the history.
    """

    series: Table
    ignored: np.ndarray
    finished_rows: int
    is_seen: np.ndarray
    open_step: OpenStep | None
    earlier_rows: int = 0
    training_rows: int = 0
    follows_history: bool = False


def finished_rows(series: Table, until: Any, monitor: Monitor | None) -> int:
    """Return how many rows stand for a period that is over by `--until`."""
    if until is None:
        return len(series.channels)
    clock = series.clock
    instant = instant_of(until, clock)
    assert clock is not None
    step = (monitor.state.step if monitor else usual_step(clock.instants)) or 0
    return int(np.searchsorted(period_ends(clock.instants, step), instant, "right"))


def judged_in_parts(monitor: Monitor, plan: FilePlan) -> JudgedRows:
    """Score every row. Only the new rows move the monitor on, so copies of it score the others."""
    series = plan.series
    ignored = plan.ignored
    rows = np.arange(len(ignored))
    parts = []
    if plan.earlier_rows:
        # A method that looks ahead needs some later rows too.
        ahead = len(rows)
        if monitor.stream.fit.reach:
            ahead = plan.earlier_rows + monitor.stream.delay
        earlier = series.rows(rows[:ahead])
        copy = monitor.copy()
        copy.restart(earlier)
        judged = copy.feed(earlier, ignored[:ahead], final=True)
        parts.append(judged.cut(slice(plan.earlier_rows)))
    new = rows[plan.earlier_rows : plan.finished_rows]
    if len(new):
        parts.append(monitor.feed(series.rows(new), ignored[new], final=True, training_rows=plan.training_rows))
    unfinished = rows[max(plan.earlier_rows, plan.finished_rows) :]
    if len(unfinished):
        piece = series.rows(unfinished)
        if piece.clock:
            piece = replace(piece, clock=replace(piece.clock, before=monitor.state.last_instant))
        parts.append(monitor.copy().feed(piece, ignored[unfinished], final=True))
    return joined(parts)
