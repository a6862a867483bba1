"""Events for series that have fallen silent, and so have no row that could be flagged."""

from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.monitoring.gaps import absences
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.monitor_store import MonitorStore
from tab_ncl.monitoring.series_result import SeriesResult, vanishing
from tab_ncl.monitoring.series_state import SeriesState
from tab_ncl.monitoring.steering import instant_of
from tab_ncl.reading.options import Dialect
from tab_ncl.reading.times import Clock, as_clock
from tab_ncl.reading.zones import in_zone

_EARLY_BY = 0.1  # of a step: a row that is due so soon counts as due


def newly_vanished(store: MonitorStore, found: list[SeriesResult]) -> list[dict[str, Any]]:
    """Return an event for each series that has fallen silent: by `--until`, or while the others went on.

    Its state remembers that, so the next file does not raise the event again. `found` are this file's series.
    """
    until = store.request.until
    clocks = {each.name: each.table.clock for each in found if each.table and each.table.clock}
    latest_clock = max(clocks.values(), key=lambda clock: clock.instants[-1], default=None)
    events = []
    for name, monitor in store.monitors.items():
        state = monitor.state
        if not state.dated or not state.step or state.last_instant is None or state.has_vanished:
            continue
        clock = latest_clock or _last_clock(state, store.dialect or Dialect())
        has_nothing_to_go_by = not name and not until
        if not clock.dated or has_nothing_to_go_by:
            continue

        last_row = state.last_instant
        if name in clocks:  # an unfinished row is not in the history, but it has come
            last_row = max(last_row, clocks[name].instants[-1])
        last_due = clock.instants[-1] if until is None else instant_of(until, clock) - state.step
        if _lacks_unusually_many(monitor, last_row, last_due, clock):
            state.has_vanished = True
            events.append(vanishing(store.ids[name], last_row + state.step, last_due, clock))
    return events


def _lacks_unusually_many(monitor: Monitor, last_row: float, last_due: float, clock: Clock) -> bool:
    """Whether more rows were due after the instant `last_row`, up to `last_due`, than the series lacks by habit."""
    state = monitor.state
    assert state.step
    due_steps = np.floor((last_due - last_row) / state.step + _EARLY_BY)
    instants = np.array([last_row, last_row + due_steps * state.step + state.step])  # as if the next row had come
    local = instants + clock.local[-1] - clock.instants[-1]
    calendar = state.calendar(monitor.stream.fit.method)
    (absent,) = absences(state.absences, instants, local, state.step, calendar)
    return absent > state.absences.longest_usual(calendar)


def _last_clock(state: SeriesState, dialect: Dialect) -> Clock:
    """Return the clock of the history's last row, for a source that has no rows of its own."""
    written = pd.Series([state.last_written or ""], name="timestamp")
    instants = np.array([state.last_instant], float)
    if not dialect.offsets:
        return Clock(written, instants, instants, dated=True, zoned=False, date_order=dialect.date_order)
    if dialect.timezone:
        local = in_zone(instants, dialect.timezone)
    else:
        read = as_clock(written, likely_order=dialect.date_order, form=dialect.time_format)
        local = instants + np.nan_to_num(read.local - read.instants)
    return Clock(written, instants, local, dated=True, date_order=dialect.date_order)
