"""Choosing the one column that holds the time, and reading it."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.names import plain
from tab_ncl.reading.cells import kind

_TIME_NAME = re.compile(r"time_?stamps?|date_?time|dates?|time|epoch|unix_?time|ds")
_MAYBE_TIME_NAME = re.compile(r"(.*_)?(time|timestamp|date|epoch|ts?|step|seconds|year)(_.*)?")
_SAMPLE = 50
_EPOCHS = (3e8, 4e9)  # from 1979 to 2096, in seconds
_SERIAL_DAYS, _SERIAL_1970 = (30_000, 60_000), 25_569  # a spreadsheet's dates from 1982 to 2064
_HOUR = 3600


@dataclass(frozen=True)
class Clock:
    written: pd.Series
    """As the file spells the times."""
    instants: np.ndarray
    """Seconds since 1970 if `dated`, and otherwise the numbers as they are. NaN where unreadable."""
    dated: bool
    zoned: bool = True
    """Whether the times are unaffected by a change of the clocks."""

    def rows(self, chosen: np.ndarray) -> "Clock":
        return Clock(self.written.iloc[chosen].reset_index(drop=True), self.instants[chosen], self.dated, self.zoned)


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


def as_clock(column: pd.Series) -> Clock:
    """Of day first and month first, the reading that keeps the rows in order, in the smallest steps, wins."""
    if pd.api.types.is_timedelta64_dtype(column):
        return Clock(column, column.dt.total_seconds().to_numpy(), dated=False)
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
        if re.search("date|stamp", plain(str(column.name))) and column.between(*_SERIAL_DAYS).all():
            return Clock(column, np.round((numbers - _SERIAL_1970) * 86_400), dated=True, zoned=False)
        if not column.between(19000101, 21001231).all():
            per_second = next(
                (unit for unit in (1, 1e3, 1e6, 1e9) if (column / unit).dropna().between(*_EPOCHS).all()), 0
            )
            return Clock(column, numbers / (per_second or 1), dated=bool(per_second))
    text, readings = column.astype(str), []
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on every format that it has to guess
        for options in ({"format": "ISO8601"}, {}, {"dayfirst": True}):
            parsed = pd.to_datetime(text, errors="coerce", utc=True, **options)
            readings.append((parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy())
            if "format" in options and parsed.notna().mean() > 0.9:
                break
    instants = min(readings, key=lambda each: (np.isnan(each).sum(), np.nansum(np.abs(np.diff(each)))))
    zoned = bool(re.search(r"(Z|UTC|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$", text.iloc[0]))
    return Clock(column, instants, dated=True, zoned=zoned)


def choose_clock(frame: pd.DataFrame) -> tuple[list[str], Clock | None]:
    """The column, or the date and time columns, with the best claim to be the time."""
    dated = [name for name in frame if holds_dates(frame[name])]
    candidates: dict[tuple[str, ...], pd.Series] = {
        (name,): frame[name] for name in frame if name in dated or _may_be_time(name, frame[name])
    }
    days = [name for name in dated if not frame[name].head(_SAMPLE).astype(str).str.contains(":").any()]
    hours = [name for name in dated if frame[name].dropna().head(_SAMPLE).astype(str).str.match(r"\d\d?:").all()]
    if days and hours:
        candidates = {(days[0], hours[0]): frame[days[0]].astype(str) + " " + frame[hours[0]].astype(str)} | candidates
    claims = []
    for names, column in candidates.items():
        clock, named = as_clock(column), bool(_TIME_NAME.fullmatch(plain(names[0])))
        known = clock.instants[np.isfinite(clock.instants)]
        steps = np.diff(known)
        forwards, backwards = (steps > 0).sum(), (steps < 0).sum()
        ordered = min(forwards, backwards) <= 0.1 * (forwards + backwards)
        distinct = len(pd.unique(known))
        # A measurement may have a time's name, but it does not run one way.
        if (
            names[0] in dated
            or (named and clock.dated)
            or (ordered and (distinct > 2 or named) and _steady(steps, named))
        ):
            claims.append(
                ((distinct > 1 or len(frame) == 1, clock.dated, ordered, distinct, named), list(names), clock)
            )
    return max(claims, key=lambda claim: claim[0])[1:] if claims else ([], None)


def _may_be_time(name: str, column: pd.Series) -> bool:
    if pd.api.types.is_timedelta64_dtype(column):
        return True
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return False
    named = _TIME_NAME.fullmatch(plain(name)) or _MAYBE_TIME_NAME.fullmatch(plain(name))
    return bool(named or (counts(column) and as_clock(column).dated))


def _steady(steps: np.ndarray, named: bool) -> bool:
    """Whether the steps are a clock's and not those of a counter, such as the seconds that a process has run."""
    moves = np.abs(steps[steps != 0])
    return named or len(moves) < 10 or np.isclose(moves, np.median(moves), rtol=0.1, atol=0).mean() > 0.5


def without_clock_changes(clock: Clock) -> tuple[np.ndarray, int]:
    """Local times with daylight saving taken out, and how many changes there were.

    A change is a jump of just one hour in the small hours of a Sunday: forwards in spring, or back in autumn, on either
    half of the globe. The last rows keep their own time, so that a later file follows on.
    """
    steps = np.diff(clock.instants)
    if not clock.dated or clock.zoned or len(steps) < 2 or not 0 < abs(step := np.nanmedian(steps)) <= _HOUR:
        return clock.instants, 0
    rows = np.flatnonzero(np.abs(np.abs(steps - step) - _HOUR) < min(abs(step) / 2, 60))
    when = pd.to_datetime(np.maximum(clock.instants[rows], clock.instants[rows + 1]), unit="s")
    rows = rows[(when.dayofweek == 6) & (when.hour <= 4) & when.month.isin([3, 4, 9, 10, 11])]
    jumps = np.zeros(len(clock.instants))
    jumps[rows + 1] = _HOUR * np.sign(steps[rows] - step)
    return clock.instants - jumps.cumsum() + jumps.sum() * (step > 0), len(rows)
