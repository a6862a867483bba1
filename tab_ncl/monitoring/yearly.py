"""Days on which a series has no rows year after year, as a stock exchange has none on its holidays.

Such a day follows a rule, such as "25 December" or "the fourth Thursday of November". Every rule of a few common forms
is tried on the training rows, so no country need be named. Days are counted from 1 January 1970.
"""

from functools import cache

import numpy as np
import pandas as pd

from tab_ncl.monitoring.closings import CLOSED_SHARE, outside_outages
from tab_ncl.signal.events import runs

_FIRST_YEAR = 1900
_LAST_YEAR = 2199
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SATURDAY = 5
_SUNDAY = 6
_DAYS_FROM_EASTER = range(-48, 61)  # from the Monday of carnival to Corpus Christi
_SHORTEST_OUTAGE = 17  # days without rows; this is longer than a Christmas break, and says nothing about holidays
# Two lost days may fit one rule by chance. Three holidays that each came twice are seldom chance.
_FEWEST_CLOSINGS = 6


def yearly_rules(days_with_rows: np.ndarray) -> list[str]:
    """Return the rules for the days that a series lacks year after year, given the days (T,) that it has rows on.

    A rule holds if its day was due in two years or more, and seldom had a row. No rule is returned unless the rules
    together explain several separate gaps.
    """
    first_day = int(days_with_rows.min())
    has_row = np.bincount(days_with_rows - first_day) > 0
    if len(has_row) <= 365:
        return []
    is_due = _due_days(has_row, first_day)
    if np.sum(is_due & ~has_row) < _FEWEST_CLOSINGS:
        return []

    rules = []
    is_explained = np.zeros(len(has_row), bool)
    for rule, days in _days_by_rule().items():
        places = days - first_day
        places = places[(places >= 0) & (places < len(has_row))]
        places = places[is_due[places]]
        if len(places) >= 2 and has_row[places].mean() <= CLOSED_SHARE:
            rules.append(rule)
            is_explained[places] = True

    starts, ends = runs(~has_row)
    closings = sum(is_explained[start:end].any() for start, end in zip(starts, ends, strict=True))
    return rules if closings >= _FEWEST_CLOSINGS else []


@cache
def days_of(rules: tuple[str, ...]) -> np.ndarray:
    """Return every day that one of these rules names, in order."""
    return np.unique([_days_by_rule()[rule] for rule in rules])


def _due_days(has_row: np.ndarray, first_day: int) -> np.ndarray:
    """Return the days on which the lack of a row tells of a holiday: open weekdays, outside any long outage."""
    is_due = outside_outages(has_row, _SHORTEST_OUTAGE)
    weekdays = _weekday(first_day + np.arange(len(has_row)))
    weeks = np.bincount(weekdays[is_due], minlength=7)
    weeks_with_a_row = np.bincount(weekdays[has_row], minlength=7)
    is_open = weeks_with_a_row > CLOSED_SHARE * weeks
    return is_due & is_open[weekdays]


def _weekday(days: np.ndarray) -> np.ndarray:
    """Return each day's weekday, from 0 for Monday. Day 0 was a Thursday."""
    return (days + 3) % 7


@cache
def _days_by_rule() -> dict[str, np.ndarray]:
    """Return each rule's day in every year, by the rule's name. Saved detectors hold these names, so keep them."""
    januaries = np.arange(str(_FIRST_YEAR), str(_LAST_YEAR + 1), dtype="datetime64[Y]").astype("datetime64[M]")
    rules: dict[str, np.ndarray] = {}
    for month in range(1, 13):
        firsts = (januaries + month - 1).astype("datetime64[D]").astype(np.int64)
        lasts = (januaries + month).astype("datetime64[D]").astype(np.int64) - 1
        rules |= _rules_by_date(month, firsts, lasts)
        rules |= _rules_by_weekday(month, firsts, lasts)
    easters = pd.date_range(str(_FIRST_YEAR), periods=len(januaries), freq=pd.offsets.Easter())
    easter_days = easters.to_numpy().astype("datetime64[D]").astype(np.int64)
    for offset in _DAYS_FROM_EASTER:
        rules[f"Easter{offset:+}"] = easter_days + offset
    return rules


def _rules_by_date(month: int, firsts: np.ndarray, lasts: np.ndarray) -> dict[str, np.ndarray]:
    """Return the rules for each date of a month, whose first and last days in every year are given.

    A holiday that falls on a weekend is lost in some countries, moves to the nearest weekday in the United States, and
    moves to Monday in Britain.
    """
    rules = {}
    for offset in range((lasts - firsts).min() + 1):
        date = f"{month:02}-{offset + 1:02}"
        days = firsts + offset
        on_a_weekend = [_weekday(days) == _SATURDAY, _weekday(days) == _SUNDAY]
        rules[date] = days
        rules[f"{date} or the nearest weekday"] = days + np.select(on_a_weekend, [-1, 1])
        rules[f"{date} or the next weekday"] = days + np.select(on_a_weekend, [2, 1])
    return rules


def _rules_by_weekday(month: int, firsts: np.ndarray, lasts: np.ndarray) -> dict[str, np.ndarray]:
    """Return the rules for the first four and the last of each weekday in a month, given its first and last days."""
    rules = {}
    for weekday, name in enumerate(_WEEKDAYS):
        first_of_them = firsts + (weekday - _weekday(firsts)) % 7
        for week in range(4):
            rules[f"{name} {week + 1} of month {month}"] = first_of_them + 7 * week
        rules[f"last {name} of month {month}"] = lasts - (_weekday(lasts) - weekday) % 7
    return rules
