"""Choosing the one column that holds the time, and reading it."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tab_ncl.names import normalised_name
from tab_ncl.reading.cells import PERIOD, kind

_TIME_NAME = re.compile(r"time_?stamps?|date_?time|dates?|time|epoch|unix_?time|ds")
_MAYBE_TIME_NAME = re.compile(r"(.*_)?(time|timestamp|date|epoch|ts?|step|seconds|year)(_.*)?")
_SAMPLE = 50
_EPOCHS = (3e8, 4e9)  # from 1979 to 2096, in seconds
_SERIAL_DAYS, _SERIAL_1970 = (30_000, 60_000), 25_569  # a spreadsheet's dates from 1982 to 2064
_NUMERIC_DATE = r"^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)"
_ZONE = r"(?<=\d)(?P<noon> ?[AaPp][Mm])? ?(?P<zone>[A-Z]{3,4}|Z)?(?: ?(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?)?$"
# Marks that the date library does not expect: remarks, a colon before the hour, and points in a time of day.
_ODD_MARKS = {r" @| \(.*\)$": "", r"(?<=/\d{4}):": " ", r" (\d\d?)\.(\d\d)\.(\d\d)(?=\D|$)": r" \1:\2:\3"}
_SUMMER_TIME = r".{1,2}DT|[CEWM]EST|MESZ|BST"
_FORMS = ("ISO8601", "%b-%y", None, "mixed")  # None is that of the first cell
HOUR, DAY = 3600, 86_400


@dataclass(frozen=True)
class Clock:
    written: pd.Series
    """As the file spells the times."""
    instants: np.ndarray
    """Seconds since 1970 if `dated`, and otherwise the numbers as they are. NaN where unreadable."""
    local: np.ndarray
    """The same by the clock on the wall, which is what people's days and weeks follow."""
    dated: bool
    zoned: bool = True
    """Whether `instants` are unaffected by a change of the clocks."""
    only_times_of_day: bool = False
    date_order: str | None = None
    doubt: str = ""
    """Why it must be refused, if it is chosen as the time."""
    before: float | None = None
    """Once the rows are in order: the instant of the row that came before them, on the same footing."""
    written_in_utc: bool = False
    """Whether the times name no zone, and `--timezone` has said that they are UTC."""

    def rows(self, chosen: np.ndarray) -> "Clock":
        written = self.written.iloc[chosen].reset_index(drop=True)
        return replace(self, written=written, instants=self.instants[chosen], local=self.local[chosen])


def _holds_months(column: pd.Series) -> bool:
    """Whether a column holds months as numbers, such as 202401."""
    return column.dtype.kind == "i" and column.between(190001, 210012).all() and column.mod(100).between(1, 12).all()


def holds_dates(column: pd.Series) -> bool:
    if pd.api.types.is_datetime64_any_dtype(column):
        return True
    if pd.api.types.infer_dtype(column) not in ("string", "date", "time", "datetime", "categorical"):
        return False
    sample = column.dropna().head(_SAMPLE).astype(str)
    return 2 * sum(kind(cell) == "date" for cell in sample) > len(sample)


def counts(column: pd.Series) -> bool:
    """Whether it moves as a row number or a clock does: mostly by one constant step."""
    if not pd.api.types.is_numeric_dtype(column) or len(column) < 3:
        return False
    steps = column.astype("float64").diff().dropna()
    return bool(
        len(steps) and steps.median() != 0 and np.isclose(steps, steps.median(), rtol=1e-6, atol=0).mean() > 0.9
    )


def as_clock(
    column: pd.Series,
    orders: tuple[str, ...] = ("mdy", "dmy"),
    likely_order: str | None = None,
    form: str | None = None,
) -> Clock:
    """Read a column as times.

    Of the `orders` of day and month that read most dates, the likely one wins, or else that with steadier steps.
    """
    if not form and _holds_months(column):
        form = "%Y%m"
    if form and not pd.api.types.is_datetime64_any_dtype(column):
        text = column.astype(str).str.strip()
        wall, zone, _ = form.partition("%z")
        return Clock(column, _seconds(text, [form]), _seconds(text, [wall], exact=not zone), True, bool(zone))
    if pd.api.types.is_timedelta64_dtype(column):
        seconds = column.dt.total_seconds().to_numpy()
        return Clock(column, seconds, seconds, dated=False)
    if pd.api.types.is_datetime64_any_dtype(column):
        return Clock(column, _seconds(column), _seconds(column.dt.tz_localize(None)), True, column.dt.tz is not None)
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
        if re.search("date|stamp|^time$", normalised_name(str(column.name))) and column.between(*_SERIAL_DAYS).all():
            seconds = np.round((numbers - _SERIAL_1970) * DAY)
            return Clock(column, seconds, seconds, dated=True, zoned=False)
        if not column.between(19000101, 21001231).all():
            unit = next((each for each in (1, 1e3, 1e6, 1e9) if _EPOCHS[0] < column.median() / each < _EPOCHS[1]), 0)
            seconds = numbers / (unit or 1)
            return Clock(column, seconds, seconds, dated=bool(unit))
    text = column.astype(str).str.strip()
    if re.fullmatch(PERIOD, str(text.iloc[len(text) // 2])):
        text = text.str.replace(PERIOD, _first_day, regex=True)
    odd = {marks: usual for marks, usual in _ODD_MARKS.items() if re.search(marks, str(text.iloc[len(text) // 2]))}
    text, offsets = _without_zones(text.replace(odd, regex=True) if odd else text)
    sample = text[column.notna()].head(_SAMPLE)
    times_of_day = bool(sample.str.fullmatch(r"\d\d?:[\d:.]+( ?[AaPp][Mm])?").mean() > 0.5)
    if times_of_day:
        text = "1970-01-01 " + text
    if not sample.str.extract(_NUMERIC_DATE).notna().any(axis=None):
        local = _seconds(text)
        return Clock(
            column, local - (0 if offsets is None else offsets), local, True, offsets is not None, times_of_day
        )
    readings = {order: _seconds(text.str.replace(_NUMERIC_DATE, _year_first(order), regex=True)) for order in orders}
    dotted = "." in sample.iloc[0][:3]  # those who write dots put the day first
    fits = {order: (np.isnan(x).sum(), order != likely_order, _unsteady(x)) for order, x in readings.items()}
    order = min(orders, key=lambda each: (fits[each], dotted and each == "mdy", np.ptp(np.nan_to_num(readings[each]))))
    local = readings[order]
    guessed = len(set(fits.values())) < len(fits) and not dotted
    guessed &= not np.array_equal(local, readings[min(set(orders) - {order}, default=order)], equal_nan=True)
    doubt = ""
    if guessed:
        doubt = f"The day or the month could come first in {sample.iloc[0]!r}; give --date-order dmy or mdy."
    return Clock(
        column, local - (0 if offsets is None else offsets), local, True, offsets is not None, False, order, doubt
    )


def _first_day(period: re.Match) -> str:
    """Return the date on which a month such as 2015M01, or a quarter such as Q1 2024, begins."""
    year = period["year"] or period["late_year"]
    month = int(period["month"] or 3 * int(period["quarter"] or period["early_quarter"]) - 2)
    return f"{year}-{month:02}-01"


def _year_first(order: str) -> Callable[[re.Match], str]:
    def rewrite(date: re.Match) -> str:
        day, month = (date[1], date[3]) if order == "dmy" else (date[3], date[1])
        century = "" if len(date[4]) == 4 else "19" if date[4] >= "69" else "20"
        return f"{century}{date[4]}-{month:0>2}-{day:0>2}" if int(month) <= 12 else "unreadable"

    return rewrite


def _unsteady(instants: np.ndarray) -> int:
    """Return how many steps are far from the usual one. Months differ by a tenth."""
    steps = np.abs(np.diff(np.unique(instants[np.isfinite(instants)])))
    return int((np.abs(steps / np.median(steps) - 1) > 0.25).sum()) if len(steps) else 0


def _without_zones(text: pd.Series) -> tuple[pd.Series, np.ndarray | None]:
    """Return the times without their zones, and each row's offset from UTC.

    Of a zone's name only its summer hour counts, as CST is several zones.
    """
    if not text.head(_SAMPLE).str.contains(r":\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?(?:Z|[A-Z]{3,4}|[+-]\d\d)").any():
        return text, None
    timed = text.str.contains(":")
    parts = text.where(timed, "").str.extract(_ZONE).fillna("")
    offsets = (parts["hours"] + "." + parts["minutes"] + "0").astype(float).to_numpy()
    offsets = np.trunc(offsets) * HOUR + np.round(np.fmod(offsets, 1) * 100) * 60
    summer = parts["zone"].str.fullmatch(_SUMMER_TIME).to_numpy(bool) & (offsets == 0)
    return text.mask(timed, text.str.replace(_ZONE, r"\1", regex=True)), offsets + HOUR * summer


def _seconds(times: pd.Series, forms: Sequence[str | None] = _FORMS, **how: bool) -> np.ndarray:
    """Return the times in seconds since 1970.

    What one format leaves unread, such as a midnight without its time, is tried in the next.
    """
    seconds = np.full(len(times), np.nan)
    left = np.ones(len(times), bool)
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on every format that it has to guess
        for form in forms:
            if form == "mixed":  # it would make a date of any number
                left[left] = [kind(str(cell)) == "date" for cell in times[left]]
            parsed = pd.to_datetime(times[left], format=form, errors="coerce", utc=True, **how)
            seconds[left] = (parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
            left = np.isnan(seconds)
    return seconds


def joined(frame: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Return a column of times, or one of dates with one of times of day."""
    return frame[names[0]] if len(names) == 1 else frame[names[0]].astype(str) + " " + frame[names[1]].astype(str)


def choose_clock(
    frame: pd.DataFrame, read: Callable[[pd.Series], Clock], has_format: bool
) -> tuple[list[str], Clock | None]:
    """Return the column, or the date and time columns, with the best claim to be the time."""
    dated = [name for name in frame if holds_dates(frame[name]) or _is_named_time(name, frame[name])]
    if has_format and (fitting := [name for name in frame if np.isfinite(read(frame[name].head(_SAMPLE)).local).any()]):
        return fitting[:1], read(frame[fitting[0]])
    candidates = [[name] for name in frame if name in dated or _may_be_time(name, frame[name])]
    days = [name for name in dated if not frame[name].head(_SAMPLE).astype(str).str.contains(":").any()]
    hours = [name for name in dated if frame[name].dropna().head(_SAMPLE).astype(str).str.match(r"\d\d?:").all()]
    claims = []
    for names in [[days[0], hours[0]], *candidates] if days and hours else candidates:
        clock = read(joined(frame, names))
        named = bool(_TIME_NAME.fullmatch(normalised_name(names[0])))
        known = clock.instants[np.isfinite(clock.instants)]
        steps = np.diff(known)
        forwards = (steps > 0).sum()
        backwards = (steps < 0).sum()
        ordered = min(forwards, backwards) <= 0.1 * (forwards + backwards)
        distinct = len(pd.unique(known))
        # A measurement may have a time's name, but it does not run one way.
        if (
            names[0] in dated
            or (named and clock.dated)
            or (ordered and (distinct > 2 or named) and _steady(steps, named))
        ):
            claims.append(((distinct > 1 or len(frame) == 1, clock.dated, ordered, distinct, named), names, clock))
    return max(claims, key=lambda claim: claim[0])[1:] if claims else ([], None)


def _is_named_time(name: str, column: pd.Series) -> bool:
    if not (_TIME_NAME.fullmatch(normalised_name(name)) and pd.api.types.infer_dtype(column) == "string"):
        return False
    sample = column.dropna().head(_SAMPLE)
    return sample.str.contains(r"\d").all() and 2 * sum(kind(cell) == "text" for cell in sample) > len(sample)


def _may_be_time(name: str, column: pd.Series) -> bool:
    if pd.api.types.is_timedelta64_dtype(column):
        return True
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return False
    named = _TIME_NAME.fullmatch(normalised_name(name)) or _MAYBE_TIME_NAME.fullmatch(normalised_name(name))
    return bool(named or _holds_months(column) or (counts(column) and as_clock(column).dated))


def _steady(steps: np.ndarray, named: bool) -> bool:
    """Whether the steps are a clock's and not those of a counter, such as the seconds that a process has run."""
    moves = np.abs(steps[steps != 0])
    return named or len(moves) < 10 or np.isclose(moves, np.median(moves), rtol=0.1, atol=0).mean() > 0.5
