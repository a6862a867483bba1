"""Days with an expectation of their own: holidays, and dates that differ year after year."""

import numpy as np
import pandas as pd

from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.signal.calendar import DAY, YEAR
from tab_ncl.signal.scaling import robust_deviation

_LEVEL_DAYS = 57  # the level is the median of this many days, which a quiet fortnight does not move
_DATES = 12 * 31


def date_of(times: np.ndarray) -> np.ndarray:
    """Return a number for each day of the year, which a leap year does not shift."""
    days = (times // DAY).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    return months.astype(int) % 12 * 31 + (days - months).astype(int)


def yearly_offsets(y: np.ndarray, times: np.ndarray, params: Parameters) -> np.ndarray:
    """Return what each date of the year adds to the values `y`, which are at those local `times`.

    That is the date's median departure from the weeks around it, if it was far off in most years, and otherwise 0. The
    result is empty if the rows span less than two years.
    """
    if np.ptp(times) < 2 * YEAR:
        return np.empty(0)
    days = pd.Series(y).groupby(times // DAY).mean().dropna()
    weekly = days - days.rolling(_LEVEL_DAYS, center=True, min_periods=1).mean()
    days = days - weekly.groupby(days.index % 7).transform("median")
    departures = days - days.rolling(_LEVEL_DAYS, center=True, min_periods=1).median()
    by_date = date_of(days.index.to_numpy() * DAY)
    far = params.yearly_size * robust_deviation(departures.to_numpy())
    usual = departures.groupby(by_date).median()
    was_far = departures * np.sign(usual[by_date].to_numpy()) > far  # and on the usual side
    years = was_far.groupby(by_date)
    is_special = (years.sum() > 1) & (years.mean() > 0.5)
    return usual.where(is_special, 0).reindex(range(_DATES), fill_value=0).to_numpy()


def unknown_holiday_shares(params: Parameters) -> np.ndarray:
    """Return the lowest, usual and highest share of an ordinary day that a holiday may have, if none was seen."""
    lowest, highest = params.unknown_holiday
    return np.array([lowest, 1, highest])


def holiday_shares(shares: np.ndarray, times: np.ndarray, params: Parameters) -> np.ndarray:
    """Return the lowest, usual and highest share of an ordinary day that a holiday may have.

    `shares` (T,) are those of the training rows at the local `times`, and are NaN except on holidays. The most extreme
    holiday on each side is left out, since it may have been a fault.
    """
    by_day = pd.Series(shares).dropna().groupby(pd.Series(times // DAY))
    if by_day.ngroups < 2:
        return unknown_holiday_shares(params)
    low = np.sort(by_day.min())[1]
    high = np.sort(by_day.max())[-2]
    return np.array([min(low, 1) ** params.holiday_room, by_day.median().median(), max(high, 1) ** params.holiday_room])
