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

_SIGNS = {"rise": 1, "drop": -1}
_LAST_DATE = 21001231  # a larger number counts seconds, and is no whole day


@dataclass(frozen=True)
class Rules:
    only: str | None = None
    min_change: float | None = None
    """As a share of the expected value."""
    min_size: float | None = None
    """In the data's own units."""

    def allow(self, judged: JudgedRows) -> np.ndarray:
        """Return the rows (T,) with a cell that is outside its band, as far and in the direction that is asked for."""
        if self == Rules() or judged.band is None:
            return np.ones(len(judged.score), bool)
        observed = judged.observed
        expected, low, high = np.moveaxis(judged.band, 2, 0)
        sides = (observed > high).astype(int) - (observed < low)
        least = np.maximum((self.min_change or 0) * np.abs(expected), self.min_size or 0)
        far = np.abs(observed - expected) >= least
        return ((sides == _SIGNS[self.only] if self.only else sides != 0) & far).any(1)


def read_spans(source: Any) -> pd.DataFrame:
    """Read the spans of `--ignore` from a file or a frame with the columns `start` and `end`, and any that name a
    series.
    """
    spans = read_names(source) if isinstance(source, Path) else pd.DataFrame(source).fillna("").astype(str)
    spans = spans.rename(columns=lambda name: unguard(str(name)).lower())
    if not {"start", "end"} <= set(spans):
        raise TabNclError(f"--ignore needs the columns start and end, but has {', '.join(spans) or 'none'}.")
    spans = spans.map(lambda cell: unguard(cell).strip())
    return spans[(spans != "").any(axis=1)]


def _spans_of_one_series(spans: pd.DataFrame, ids: pd.DataFrame) -> pd.DataFrame:
    headings = {id_heading(str(name)).lower(): series_name(column[:1]) for name, column in ids.items()}
    for heading, own in headings.items():
        if heading in spans:
            spans = spans[(spans[heading] == "") | (spans[heading].map(lambda cell: series_name([cell])) == own)]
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
    """Return which rows the spans cover.

    A span with no name is for every series, and one that ends on a date takes in that whole day.
    """
    marks = np.zeros(len(series.channels), bool)
    clock = series.clock
    if spans is not None and series.ids is not None:
        spans = _spans_of_one_series(spans, series.ids)
    if spans is None or spans.empty:
        return marks
    cells = pd.concat([spans["start"], spans["end"].where(spans["end"] != "", spans["start"])], ignore_index=True)
    numbers = pd.to_numeric(cells, errors="coerce")
    places = series.channels.index.to_numpy()
    limits = numbers.to_numpy(float)
    if clock:
        written = (numbers if numbers.notna().all() else cells).rename("date" if clock.dated else clock.written.name)
        read = _in_known_order(written, series.dialect.date_order, "--ignore")
        limits, places = (read.instants, clock.instants) if _is_absolute(read, clock) else (read.local, clock.local)
        only_dates = ~cells.str.contains(":").to_numpy() & (limits % DAY == 0) & ~(numbers.to_numpy() > _LAST_DATE)
        limits = limits + only_dates * (cells.index >= len(spans)) * (DAY - 1e-3) * clock.dated
        limits = np.where(read.dated == clock.dated, limits, np.nan)
    if np.isnan(limits).any():
        raise TabNclError(
            f"In --ignore, {cells[np.isnan(limits).argmax()]!r} is no {'time' if clock else 'row number'}."
        )
    for start, end in limits.reshape(2, -1).T:
        if end < start:
            raise TabNclError("In --ignore, a span ends before it starts.")
        marks |= (places >= start) & (places <= end)
    return marks


def instant_of(until: Any, clock: Clock | None) -> float:
    """Return `--until` as an instant like the rows' own. A time without a zone is by their local clock."""
    if clock is None or not clock.dated:
        raise TabNclError("--until needs a column of timestamps.")
    time = pd.Timestamp.now().to_pydatetime().astimezone().isoformat() if until == "now" else str(until)
    read = as_clock(pd.Series([time]), likely_order=clock.date_order)
    if np.isnan(read.local[0]) or read.doubt:
        raise TabNclError(f"--until takes a time such as 2025-03-01T06:00, or now, not {until!r}.")
    return float(
        read.instants[0] if _is_absolute(read, clock) else read.local[0] - clock.local[-1] + clock.instants[-1]
    )
