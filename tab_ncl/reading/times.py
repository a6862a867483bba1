"""Reading a column as times."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from tab_ncl.names import normalised_name
from tab_ncl.reading.cells import PERIOD, cell_kind

HOUR = 3600
DAY = 86_400
SAMPLE_CELLS = 50
"""How many of a column's first cells show what it holds."""

_BOTH_ORDERS = ("mdy", "dmy")
_EPOCH_SECONDS = (3e8, 4e9)  # from 1979 to 2096
_EPOCH_UNITS = (1, 1e3, 1e6, 1e9)  # seconds, and milli-, micro- and nanoseconds
_SERIAL_DAYS = (30_000, 60_000)  # a spreadsheet's numbers for the dates from 1982 to 2064
_SERIAL_1970 = 25_569
_NUMERIC_DATE = r"^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)"  # 01/02/2024, in which the order is open
_TIME_OF_DAY = r"\d\d?:[\d:.]+( ?[AaPp][Mm])?"
_HAS_ZONE = r":\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?(?:Z|[A-Z]{3,4}|[+-]\d\d)"
_ZONE = r"(?<=\d)(?P<noon> ?[AaPp][Mm])? ?(?P<zone>[A-Z]{3,4}|Z)?(?: ?(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?)?$"
_SUMMER_TIME = r".{1,2}DT|[CEWM]EST|MESZ|BST"
# Marks that the date library does not expect: remarks, a colon before the hour, and points in a time of day.
_ODD_MARKS = {r" @| \(.*\)$": "", r"(?<=/\d{4}):": " ", r" (\d\d?)\.(\d\d)\.(\d\d)(?=\D|$)": r" \1:\2:\3"}
_FORMS = ("ISO8601", "%b-%y", None, "mixed")  # tried in turn; None stands for the form of the first cell
_FIRST_YEAR_OF_THE_1900S = 69  # of two-digit years, as in POSIX
_UNSTEADY = 0.25  # of the usual step; months differ by a tenth


@dataclass(frozen=True)
class Clock:
    """The times of a table's rows.

    Attributes:
        written: The times as the source spells them.
        instants: Seconds since 1970 if `dated`, and otherwise the source's own numbers. NaN where unreadable.
        local: The same by the clock on the wall, which is what people's days and weeks follow.
        dated: Whether the times are dates, and not just numbers that rise.
        zoned: Whether the `instants` are true ones, which a change of the clocks does not affect.
        only_times_of_day: Whether the source gives no dates, so that its times start again at midnight.
        date_order: `dmy` or `mdy`, if the dates are written in a way that allows both.
        doubt: Why the column must be refused if it is chosen as the time, or the empty string.
        before: Once the rows are in order: the instant of the row before them, which was in an earlier file.
        written_in_utc: Whether the times name no zone, and `--timezone` has said that they are UTC.
    """

    written: pd.Series
    instants: np.ndarray
    local: np.ndarray
    dated: bool
    zoned: bool = True
    only_times_of_day: bool = False
    date_order: str | None = None
    doubt: str = ""
    before: float | None = None
    written_in_utc: bool = False

    def rows(self, chosen: np.ndarray) -> "Clock":
        """Return the times of the rows at those positions."""
        written = self.written.iloc[chosen].reset_index(drop=True)
        return replace(self, written=written, instants=self.instants[chosen], local=self.local[chosen])


def date_orders(stated: str | None) -> tuple[str, ...]:
    """Return the orders of day and month to try: the one that the user `stated`, or else both."""
    return (stated,) if stated else _BOTH_ORDERS


def holds_months(column: pd.Series) -> bool:
    """Whether a column holds months as numbers, such as 202401."""
    return column.dtype.kind == "i" and column.between(190001, 210012).all() and column.mod(100).between(1, 12).all()


def holds_dates(column: pd.Series) -> bool:
    """Whether a column holds timestamps, or text that is mostly dates or times of day."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    if pd.api.types.infer_dtype(column) not in ("string", "date", "time", "datetime", "categorical"):
        return False
    sample = column.dropna().head(SAMPLE_CELLS).astype(str)
    return sum(cell_kind(cell) == "date" for cell in sample) > len(sample) / 2


def steps_evenly(column: pd.Series) -> bool:
    """Whether a column moves as a row number or a clock does: nine times in ten, by one constant step."""
    if not pd.api.types.is_numeric_dtype(column) or len(column) < 3:
        return False
    steps = column.astype("float64").diff().dropna()
    if not len(steps) or steps.median() == 0:
        return False
    return bool(np.isclose(steps, steps.median(), rtol=1e-6, atol=0).mean() > 0.9)


def as_clock(
    column: pd.Series, orders: tuple[str, ...] = _BOTH_ORDERS, likely_order: str | None = None, form: str | None = None
) -> Clock:
    """Read a column as times.

    Args:
        column: Timestamps, durations, numbers or text.
        orders: The orders of day and month to try, for dates such as 01/02/2024.
        likely_order: The order that the source had before. It wins unless another reads more of the dates.
        form: A format for `strptime`, if the user gave one.
    """
    if pd.api.types.is_datetime64_any_dtype(column):
        local = _seconds(column.dt.tz_localize(None))
        return Clock(column, _seconds(column), local, dated=True, zoned=column.dt.tz is not None)
    if form:
        return _clock_by_format(column, form)
    if holds_months(column):
        return _clock_by_format(column, "%Y%m")
    if pd.api.types.is_timedelta64_dtype(column):
        seconds = column.dt.total_seconds().to_numpy()
        return Clock(column, seconds, seconds, dated=False)
    # Numbers such as 20240131 are dates, and are read as text.
    if pd.api.types.is_numeric_dtype(column) and not column.between(19000101, 21001231).all():
        return _clock_of_numbers(column)
    return _clock_of_text(column, orders, likely_order)


def _clock_by_format(column: pd.Series, form: str) -> Clock:
    text = column.astype(str).str.strip()
    form_without_zone, zone, _ = form.partition("%z")
    local = _seconds(text, [form_without_zone], exact=not zone)
    return Clock(column, _seconds(text, [form]), local, dated=True, zoned=bool(zone))


def _clock_of_numbers(column: pd.Series) -> Clock:
    """Read a spreadsheet's serial dates, or a count since 1970. Any other numbers are taken as they are."""
    numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    is_named_date = re.search("date|stamp|^time$", normalised_name(str(column.name)))
    if is_named_date and column.between(*_SERIAL_DAYS).all():
        seconds = np.round((numbers - _SERIAL_1970) * DAY)
        return Clock(column, seconds, seconds, dated=True, zoned=False)
    earliest, latest = _EPOCH_SECONDS
    for per_second in _EPOCH_UNITS:
        if earliest < column.median() / per_second < latest:
            seconds = numbers / per_second
            return Clock(column, seconds, seconds, dated=True)
    return Clock(column, numbers.copy(), numbers.copy(), dated=False)


def _clock_of_text(column: pd.Series, orders: tuple[str, ...], likely_order: str | None) -> Clock:
    """Read a column of dates or times that are written as text.

    For a date such as 06/05/2024, `orders` are the allowed orders of day and month, and `likely_order` breaks a tie.
    """
    text, offsets = _without_zones(_in_usual_spelling(column.astype(str).str.strip()))
    sample = text[column.notna()].head(SAMPLE_CELLS)
    only_times_of_day = bool(sample.str.fullmatch(_TIME_OF_DAY).mean() > 0.5)
    if only_times_of_day:
        text = "1970-01-01 " + text

    order = None
    doubt = ""
    if sample.str.extract(_NUMERIC_DATE).notna().any(axis=None):
        order, local, doubt = _by_best_order(text, sample.iloc[0], orders, likely_order)
        only_times_of_day = False
    else:
        local = _seconds(text)
    return Clock(
        column,
        instants=local.copy() if offsets is None else local - offsets,
        local=local,
        dated=True,
        zoned=offsets is not None,
        only_times_of_day=only_times_of_day,
        date_order=order,
        doubt=doubt,
    )


def _in_usual_spelling(text: pd.Series) -> pd.Series:
    """Rewrite months and quarters as dates, and remove odd marks. The middle cell shows which the column has."""
    middle = len(text) // 2
    if PERIOD.fullmatch(str(text.iloc[middle])):
        text = text.str.replace(PERIOD, _first_day, regex=True)
    odd = {marks: usual for marks, usual in _ODD_MARKS.items() if re.search(marks, str(text.iloc[middle]))}
    if odd:
        text = text.replace(odd, regex=True)
    return text


def _by_best_order(
    text: pd.Series, example: str, orders: tuple[str, ...], likely_order: str | None
) -> tuple[str, np.ndarray, str]:
    """Read dates such as 01/02/2024 in each order. Return the best order, its times, and any doubt about it.

    The best reads the most dates. After that the likely order wins, and after that the one with steadier steps.
    """
    times = {}
    flaws = {}
    for order in orders:
        times[order] = _seconds(text.str.replace(_NUMERIC_DATE, partial(_year_first, order), regex=True))
        flaws[order] = (np.isnan(times[order]).sum(), order != likely_order, _unsteady_steps(times[order]))
    has_dots = "." in example[:3]  # those who write dots put the day first

    def rank(order: str) -> tuple:
        return flaws[order], has_dots and order == "mdy", np.ptp(np.nan_to_num(times[order]))

    best = min(orders, key=rank)
    for other in orders:
        is_as_good = flaws[other] == flaws[best] and not has_dots
        if is_as_good and not np.array_equal(times[other], times[best], equal_nan=True):
            doubt = f"The day or the month could come first in {example!r}; give --date-order dmy or mdy."
            return best, times[best], doubt
    return best, times[best], ""


def _first_day(period: re.Match) -> str:
    """Return the date on which a month such as 2015M01, or a quarter such as Q1 2024, begins."""
    year = period["year"] or period["late_year"]
    if period["month"]:
        month = int(period["month"])
    else:
        month = 3 * int(period["quarter"] or period["early_quarter"]) - 2
    return f"{year}-{month:02}-01"


def _year_first(order: str, date: re.Match) -> str:
    """Rewrite a match of `_NUMERIC_DATE`, which is in that `order`, as an ISO date."""
    first, _, second, year = date.groups()
    day = first if order == "dmy" else second
    month = second if order == "dmy" else first
    if int(month) > 12:
        return "unreadable"  # pandas would silently swap it with the day
    if len(year) == 2:
        century = "19" if int(year) >= _FIRST_YEAR_OF_THE_1900S else "20"
        year = century + year
    return f"{year}-{month:0>2}-{day:0>2}"


def _unsteady_steps(instants: np.ndarray) -> int:
    """Return how many steps between the sorted times are far from the usual one."""
    steps = np.diff(np.unique(instants[np.isfinite(instants)]))
    if not len(steps):
        return 0
    return int((np.abs(steps / np.median(steps) - 1) > _UNSTEADY).sum())


def _without_zones(text: pd.Series) -> tuple[pd.Series, np.ndarray | None]:
    """Return the times without their zones, and each row's offset from UTC in seconds, or None if they have no zones.

    Of a zone's name only its summer hour counts, because a name such as CST stands for several zones.
    """
    if not text.head(SAMPLE_CELLS).str.contains(_HAS_ZONE).any():
        return text, None
    has_time = text.str.contains(":")
    parts = text.where(has_time, "").str.extract(_ZONE).fillna("")
    # -03:30 is read as the number -3.30, so that the minutes get the sign of the hours.
    as_decimal = (parts["hours"] + "." + parts["minutes"] + "0").astype(float).to_numpy()
    offsets = np.trunc(as_decimal) * HOUR + np.round(np.fmod(as_decimal, 1) * 100) * 60
    is_summer = parts["zone"].str.fullmatch(_SUMMER_TIME).to_numpy(bool) & (offsets == 0)
    offsets = np.where(is_summer, HOUR, offsets)
    return text.mask(has_time, text.str.replace(_ZONE, r"\g<noon>", regex=True)), offsets


def _seconds(times: pd.Series, forms: Sequence[str | None] = _FORMS, **how: bool) -> np.ndarray:
    """Return the times in seconds since 1970, with NaN for those that none of the `forms` reads.

    What one form leaves unread, such as a midnight without its time, is tried in the next.
    """
    seconds = np.full(len(times), np.nan)
    unread = np.ones(len(times), bool)
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on every format that it has to guess
        for form in forms:
            if form == "mixed":  # it would make a date of any number
                unread[unread] = [cell_kind(str(cell)) == "date" for cell in times[unread]]
            parsed = pd.to_datetime(times[unread], format=form, errors="coerce", utc=True, **how)
            seconds[unread] = (parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
            unread = np.isnan(seconds)
    return seconds
