"""Measuring how a channel's noise differs by the hour, by the weekday and by the expected value."""

import numpy as np

from tab_ncl.monitoring.alarms.parameters import Parameters

_NOISE_PARTS = 24  # the most parts that a day is divided into
_LEVEL_PARTS = 6  # groups of phases, by how high the season is there
_CLIPPED_ERROR = 4  # times the usual error: a larger one counts no further
_QUIETEST = 0.2  # no group's noise is believed to be under this share of the usual group's
_WEEKDAYS = 7

# These are for a share of a few tries.
_ROWS_FOR_A_TAIL = 20  # an error that one in this many of a group's rows reaches is part of its noise,
_RECURRING = 2  # if that is at least this many rows
_TAIL_ERROR = 3  # such an error is taken as this many times the mean error, which a normal one seldom reaches
_MOSTLY_AT_A_LIMIT = 0.6  # of a part's rows


def noise_factors(
    sizes: np.ndarray,
    phases: np.ndarray,
    centres: np.ndarray,
    periods: tuple[int, int],
    at_a_limit: np.ndarray | None,
    params: Parameters,
) -> list[np.ndarray]:
    """Return factors on the spread, for each phase of the longer season. Their product is the noise at that phase.

    The phases are grouped in several ways, and each way gives the factors that explain what the earlier ones left.

    Args:
        sizes: (T,): the sizes of the training errors, in spreads.
        phases: (T,): their phases in the longer season.
        centres: (T,): their forecasts.
        periods: The number of phases in the shorter and in the longer season.
        at_a_limit: Only for a share of a few tries: (T,): whether each value was exactly at a limit, such as 0.
        params: The alarms' parameters.
    """
    short, long = periods
    day = short if short > 1 else long
    hours = np.arange(long) % day * min(day, _NOISE_PARTS) // day
    weekdays = np.arange(long) // day
    groupings = [hours, weekdays]
    if at_a_limit is not None:
        groupings[0] = _with_sparse_hours_pooled(hours, phases, at_a_limit)
        if long == _WEEKDAYS:
            groupings.insert(0, _weekend(sizes, phases))
    if short > 1:
        groupings.append(_by_height(phases, centres, long))

    found = []
    for groups in groupings:
        factors = _group_factors(sizes, groups[phases], groups.max() + 1, at_a_limit is not None, params)
        sizes = sizes / factors[groups[phases]]
        found.append(factors[groups])
    return found


def _with_sparse_hours_pooled(hours: np.ndarray, phases: np.ndarray, at_a_limit: np.ndarray) -> np.ndarray:
    """Return `hours`, with one new group for all the hours that mostly rest at a limit, such as a rate of exactly 0.

    Each of those hours has too few errors for its noise to be measured alone.

    Args:
        hours: For each phase of the season, the number of its group: its part of the day.
        phases: (T,): the phase of each training row.
        at_a_limit: (T,): whether each training value was exactly at a limit.
    """
    count = hours.max() + 1
    rows = np.bincount(hours[phases], minlength=count)
    rows_at_a_limit = np.bincount(hours[phases], at_a_limit, count)
    is_sparse = rows_at_a_limit > _MOSTLY_AT_A_LIMIT * rows
    return np.where(is_sparse[hours], count, hours)


def _weekend(sizes: np.ndarray, weekdays: np.ndarray) -> np.ndarray:
    """Return 1 for the two days running whose errors are largest, and 0 for the other five."""
    totals = np.bincount(weekdays, np.minimum(sizes, _CLIPPED_ERROR), _WEEKDAYS)
    means = totals / np.maximum(np.bincount(weekdays, minlength=_WEEKDAYS), 1)
    first = int(np.argmax(means + np.roll(means, -1)))
    return np.roll([1, 1, 0, 0, 0, 0, 0], first)


def _by_height(phases: np.ndarray, centres: np.ndarray, period: int) -> np.ndarray:
    """Group the phases of a season by their mean forecast, from the lowest to the highest."""
    seen = np.unique(phases)
    heights = np.bincount(phases, centres)[seen] / np.bincount(phases)[seen]
    ranks = heights.argsort().argsort()
    groups = np.zeros(period, int)
    groups[seen] = ranks * _LEVEL_PARTS // len(seen)
    return groups


def _group_factors(
    sizes: np.ndarray, groups: np.ndarray, count: int, is_a_share_of_few: bool, params: Parameters
) -> np.ndarray:
    """Return how large the errors of each of `count` groups are against the usual group's.

    A factor shrinks toward 1 as far as chance could explain it. A group without rows, as when shut, has 1.
    """
    rows = np.bincount(groups, minlength=count)
    means = np.zeros(count)
    overall = np.median(sizes)
    for group in np.flatnonzero(rows):
        own = np.sort(sizes[groups == group])
        means[group] = np.minimum(own, _CLIPPED_ERROR * max(np.median(own), overall)).mean()
        if is_a_share_of_few and len(own) >= _ROWS_FOR_A_TAIL:
            # A share of few requests is mostly exact, and now and then far off. Its mean error hides that.
            rank = max(_RECURRING, len(own) // _ROWS_FOR_A_TAIL)
            means[group] = max(means[group], own[-rank] / _TAIL_ERROR)
    log_ratios = np.log(np.maximum(means, _QUIETEST * np.median(means[rows > 0]) + 1e-9))
    log_ratios -= np.quantile(log_ratios[rows > 0], 0.5, method="lower" if is_a_share_of_few else "linear")
    believed = np.maximum(1 - params.noise_evidence / (rows * log_ratios**2 + 1e-9), 0)
    return np.exp(log_ratios * believed)
