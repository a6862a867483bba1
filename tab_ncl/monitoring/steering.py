"""What an operator says about flags: which changes matter, which spans to ignore, and up to when rows are due."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.files import unguard
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.series_result import EVENT_COLUMNS, id_heading
from tab_ncl.reading.formats import read_names
from tab_ncl.reading.table import Table, series_name
from tab_ncl.reading.times import Clock, as_clock
from tab_ncl.signal.calendar import DAY

_LAST_DATE = 21001231  # a larger number counts seconds, and is no whole day


@dataclass(frozen=True)
class Rules:
    """Which departures from the band the user wants flagged.

    Attributes:
        only: `rise` or `drop`.
        min_change: The least departure, as a share of the expected value.
        min_size: The least departure, in the data's own units.
    """

    only: str | None = None
    min_change: float | None = None
    min_size: float | None = None

    def allow(self, judged: JudgedRows) -> np.ndarray:
        """Return the rows (T,) that may be flagged: all, or under any rule those with a cell that meets every rule."""
        if self == Rules() or judged.band is None:
            return np.ones(len(judged.score), bool)
        observed = judged.observed
        expected, low, high = np.moveaxis(judged.band, 2, 0)
        if self.only == "rise":
            is_outside = observed > high
        elif self.only == "drop":
            is_outside = observed < low
        else:
            is_outside = (observed > high) | (observed < low)
        least = np.maximum((self.min_change or 0) * np.abs(expected), self.min_size or 0)
        is_far = np.abs(observed - expected) >= least
        return (is_outside & is_far).any(1)


def read_spans(source: Any) -> pd.DataFrame:
    """Read `--ignore`, as text: a file or a frame with the columns `start` and `end`, and any that name a series."""
    spans = read_names(source) if isinstance(source, Path) else pd.DataFrame(source).fillna("").astype(str)
    spans = spans.rename(columns=lambda name: unguard(str(name)).lower())
    if not {"start", "end"} <= set(spans):
        raise TabNclError(f"--ignore needs the columns start and end, but has {', '.join(spans) or 'none'}.")
    spans = spans.map(lambda cell: unguard(cell).strip())
    return spans[(spans != "").any(axis=1)]


def _spans_of_one_series(spans: pd.DataFrame, ids: pd.DataFrame) -> pd.DataFrame:
    """Return the spans that name the series with those `ids`, or that name none."""
    headings = {id_heading(str(name)).lower(): series_name(column[:1]) for name, column in ids.items()}
    for heading, own in headings.items():
        if heading in spans:
            names_it = spans[heading].map(lambda cell: series_name([cell])) == own
            spans = spans[names_it | (spans[heading] == "")]
            continue
        for other in spans.columns.difference([*EVENT_COLUMNS, *headings]):
            if (spans[other] == own).any():
                raise TabNclError(
                    f"The column {other!r} of --ignore names series, but the data calls that column {heading!r}. "
                    "Rename it, or its spans would be ignored in every series."
                )
    return spans


def _in_known_order(times: pd.Series, date_order: str | None, flag: str) -> Clock:
    """Read a few times, which are too few to show whether the day or the month comes first."""
    if date_order:
        return as_clock(times, (date_order,))
    month_first = as_clock(times, ("mdy",))
    day_first = as_clock(times, ("dmy",))
    is_open = np.isfinite([month_first.local, day_first.local]).all() and (month_first.local != day_first.local).any()
    if is_open and "." not in str(times.iloc[0])[:3]:
        raise TabNclError(f"In {flag}, the day or the month could come first in {times.iloc[0]!r}; give --date-order.")
    return as_clock(times)


def _is_absolute(given: Clock, rows: Clock) -> bool:
    """Whether times that the user gave are instants. Otherwise they are by the rows' local clock."""
    return rows.written_in_utc or (given.zoned and rows.zoned)


def ignored_rows(spans: pd.DataFrame | None, series: Table) -> np.ndarray:
    """Return which rows (T,) of a series the spans from `read_spans` cover. Both ends of a span are inside it."""
    marks = np.zeros(len(series.channels), bool)
    if spans is not None and series.ids is not None:
        spans = _spans_of_one_series(spans, series.ids)
    if spans is None or spans.empty:
        return marks

    ends = spans["end"].where(spans["end"] != "", spans["start"])
    cells = pd.concat([spans["start"], ends], ignore_index=True)
    if series.clock:
        limits, positions = _limits_in_time(cells, series.clock, series.dialect.date_order)
    else:
        limits = pd.to_numeric(cells, errors="coerce").to_numpy(float)
        positions = series.channels.index.to_numpy()
    if np.isnan(limits).any():
        wanted = "time" if series.clock else "row number"
        raise TabNclError(f"In --ignore, {cells[np.isnan(limits).argmax()]!r} is no {wanted}.")

    for start, end in limits.reshape(2, -1).T:
        if end < start:
            raise TabNclError("In --ignore, a span ends before it starts.")
        marks |= (positions >= start) & (positions <= end)
    return marks


def _limits_in_time(cells: pd.Series, clock: Clock, date_order: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Read all the spans' starts and then all their ends as times. Return them, and the rows' times to compare with.

    An end that is a date without a time takes in that whole day. A cell that is no time of the rows' kind gives NaN.
    """
    numbers = pd.to_numeric(cells, errors="coerce")
    written = numbers if numbers.notna().all() else cells
    read = _in_known_order(written.rename("date" if clock.dated else clock.written.name), date_order, "--ignore")
    if read.dated != clock.dated:
        return np.full(len(cells), np.nan), clock.instants
    is_absolute = _is_absolute(read, clock)
    limits = read.instants if is_absolute else read.local
    if clock.dated:
        is_end = np.arange(len(cells)) >= len(cells) // 2
        is_a_date = ~cells.str.contains(":").to_numpy() & (limits % DAY == 0) & ~(numbers.to_numpy() > _LAST_DATE)
        limits = np.where(is_end & is_a_date, limits + (DAY - 1e-3), limits)
    return limits, clock.instants if is_absolute else clock.local


def instant_of(until: Any, clock: Clock | None) -> float:
    """Return `--until` as an instant like the rows' own. A time without a zone is by their local clock."""
    if clock is None or not clock.dated:
        raise TabNclError("--until needs a column of timestamps.")
    time = pd.Timestamp.now().to_pydatetime().astimezone().isoformat() if until == "now" else str(until)
    read = as_clock(pd.Series([time]), likely_order=clock.date_order)
    if np.isnan(read.local[0]) or read.doubt:
        raise TabNclError(f"--until takes a time such as 2025-03-01T06:00, or now, not {until!r}.")
    if _is_absolute(read, clock):
        return float(read.instants[0])
    return float(read.local[0] - clock.local[-1] + clock.instants[-1])
