"""Choosing the column that holds the time."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tab_ncl.names import normalised_name
from tab_ncl.reading.cells import cell_kind
from tab_ncl.reading.times import SAMPLE_CELLS, Clock, as_clock, holds_dates, holds_months, steps_evenly

_TIME_NAME = re.compile(r"time_?stamps?|date_?time|dates?|time|epoch|unix_?time|ds")
_MAYBE_TIME_NAME = re.compile(r"(.*_)?(time|timestamp|date|epoch|ts?|step|seconds|year)(_.*)?")
_MOST_OUT_OF_ORDER = 0.1  # of the steps, for a column to count as running one way
_FEWEST_STEPS = 10  # with fewer, their evenness says nothing


class _Claim(NamedTuple):
    """How good a column's claim to be the time is. The earlier fields count for more."""

    varies: bool
    is_dated: bool
    is_ordered: bool
    distinct_times: int
    is_named_time: bool


def times_in(frame: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Return the one column in `names`, or a column of dates joined to a column of times of day."""
    if len(names) == 1:
        return frame[names[0]]
    dates, times_of_day = names
    return frame[dates].astype(str) + " " + frame[times_of_day].astype(str)


def choose_clock(
    frame: pd.DataFrame, read: Callable[[pd.Series], Clock], has_format: bool
) -> tuple[list[str], Clock | None]:
    """Return the column with the best claim to be the time, or the date and time columns, and their clock.

    Args:
        frame: The columns that have no other role.
        read: Reads a column as times.
        has_format: Whether `read` uses the user's `--time-format`. The first column that fits it is then the time.
    """
    if has_format:
        for name in frame:
            if np.isfinite(read(frame[name].head(SAMPLE_CELLS)).local).any():
                return [name], read(frame[name])

    dated = [name for name in frame if holds_dates(frame[name]) or _holds_unknown_dates(name, frame[name])]
    candidates = [[name] for name in frame if name in dated or _may_be_time(name, frame[name])]
    days = [name for name in dated if not frame[name].head(SAMPLE_CELLS).astype(str).str.contains(":").any()]
    hours = [name for name in dated if frame[name].dropna().head(SAMPLE_CELLS).astype(str).str.match(r"\d\d?:").all()]
    if days and hours:
        candidates.insert(0, [days[0], hours[0]])

    best_claim = None
    best: tuple[list[str], Clock | None] = ([], None)
    for names in candidates:
        clock = read(times_in(frame, names))
        claim = _claim_of(clock, names[0], holds_date_text=names[0] in dated)
        if claim and (best_claim is None or claim > best_claim):
            best_claim = claim
            best = (names, clock)
    return best


def _claim_of(clock: Clock, name: str, holds_date_text: bool) -> _Claim | None:
    """Return a column's claim to be the time, or None if it is a measurement, which does not run one way."""
    is_named = _is_named_time(name)
    known = clock.instants[np.isfinite(clock.instants)]
    distinct = len(pd.unique(known))
    steps = np.diff(known)
    forwards = (steps > 0).sum()
    backwards = (steps < 0).sum()
    is_ordered = min(forwards, backwards) <= _MOST_OUT_OF_ORDER * (forwards + backwards)

    runs_like_a_clock = is_ordered and (is_named or (distinct > 2 and _are_steady(steps)))
    if not (holds_date_text or (is_named and clock.dated) or runs_like_a_clock):
        return None
    varies = distinct > 1 or len(clock.instants) == 1
    return _Claim(varies, clock.dated, is_ordered, distinct, is_named)


def _is_named_time(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(normalised_name(name)))


def _holds_unknown_dates(name: str, column: pd.Series) -> bool:
    """Whether a column is named as a time, and holds text with digits in it that we do not recognise as dates."""
    if not _is_named_time(name) or pd.api.types.infer_dtype(column) != "string":
        return False
    sample = column.dropna().head(SAMPLE_CELLS)
    return sample.str.contains(r"\d").all() and sum(cell_kind(cell) == "text" for cell in sample) > len(sample) / 2


def _may_be_time(name: str, column: pd.Series) -> bool:
    """Whether a column of numbers or durations could be a clock, by its name or by its values."""
    if pd.api.types.is_timedelta64_dtype(column):
        return True
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return False
    if _is_named_time(name) or _MAYBE_TIME_NAME.fullmatch(normalised_name(name)) or holds_months(column):
        return True
    return steps_evenly(column) and as_clock(column).dated


def _are_steady(steps: np.ndarray) -> bool:
    """Whether the steps are a clock's and not those of a counter, such as the seconds that a process has run."""
    moves = np.abs(steps[steps != 0])
    if len(moves) < _FEWEST_STEPS:
        return True
    return np.isclose(moves, np.median(moves), rtol=0.1, atol=0).mean() > 0.5
