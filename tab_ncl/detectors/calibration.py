"""From a rate of false alarms to a threshold."""

import re

import numpy as np
import pandas as pd

from tab_ncl.detectors.tails import Tail
from tab_ncl.errors import TabNclError
from tab_ncl.signal.calendar import YEAR

DEFAULT_RATE = 1e-4
"""False alarms a row."""

_HIGHEST_DEFAULT = 1 / 365  # once a year in daily rows
_HIGHEST_RATE = 0.1  # beyond that, events would run into each other
_ZERO_BELOW = 16  # times the distance from the median to the upper quartile
_PERIODS = {"minute": "1min", "hour": "1h", "day": "1D", "week": "7D", "month": "30D", "year": "365D"}


def default_rate(step_seconds: float | None) -> float:
    """Return the default rate of false alarms a row.

    One in 10,000 rows would be once in 833 years of monthly ones, so slower rows get up to one in 365.
    """
    return float(np.clip((step_seconds or 0) / YEAR, DEFAULT_RATE, _HIGHEST_DEFAULT))


def threshold_for(normal_scores: np.ndarray, rate: float) -> float:
    """Return the score that separate events of normal data exceed `rate` times a row."""
    # A detector's zero is arbitrary, so sizes count from where a light-tailed score would have had it.
    median, upper = np.quantile(normal_scores, [0.5, 0.75])
    zero = float(median - _ZERO_BELOW * (upper - median))
    floor = 1e-9 * max(abs(zero), 1e-3)  # scores that differ by rounding alone are no event
    tail = Tail.of(np.maximum(normal_scores - zero, 0), floor=floor)
    return zero + tail.size_at(rate)


def rate_per_row(rate: float | str | None, step_seconds: float | None) -> float:
    """Return false alarms a row, from a number or from text such as `1/5000`, `0.1%` or `2/week`."""
    if rate is None:
        return default_rate(step_seconds)
    as_fraction = re.sub(r"\s*(\bper\b|\ba\b|/)\s*", "/", str(rate).strip().lower())  # "2 per week" is "2/week"
    count, _, per = as_fraction.partition("/")
    period = _PERIODS.get(per.removesuffix("s"))
    if period and not step_seconds:
        raise TabNclError(f"--false-alarms {rate} needs timestamps; without them, give a rate per row such as 1/5000.")

    try:
        alarms = float(count.removesuffix("%"))
        if count.endswith("%"):
            alarms /= 100
        if period and step_seconds:
            rows = pd.Timedelta(period).total_seconds() / step_seconds
        else:
            rows = float(per or 1)
        per_row = alarms / rows
    except (ValueError, ZeroDivisionError):
        per_row = np.nan
    if not 0 < per_row <= _HIGHEST_RATE:
        raise TabNclError(
            f"--false-alarms takes a rate such as 0.001, 1/5000 or 2/week, up to one in 10 rows, not {rate}."
        )
    return per_row
