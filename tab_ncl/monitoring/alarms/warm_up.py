"""The smoother's first state, from a robust decomposition of a series' first cycles."""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from tab_ncl.monitoring.alarms.smoother import Inputs, State
from tab_ncl.signal.scaling import robust_deviation

_PLAIN_ROWS = 32  # without a season, the level and the spread start from this many rows
_LEVEL_ROWS = 5  # the first level is the median of this many
_CLIPPED = 2.5  # deviations from a phase's median, beyond which a value counts no further
_NEIGHBOURING_PHASES = 25  # the most that decide between two cycles which disagree
_SPREAD_PER_STEP = 0.9  # the deviation of normal noise, over its mean step
_SEASONAL_SPREAD_PER_STEP = 1.25  # more, because a fitted profile has taken some of the noise away


def first_state(rows: Inputs, periods: tuple[int, int], has_trend: bool) -> State:
    """Estimate the level, the slope, the seasons and the spread from a series' first cycles.

    Args:
        rows: The training rows.
        periods: The number of phases in the shorter and in the longer season.
        has_trend: Whether to estimate a slope.
    """
    elapsed = rows.times - rows.times[0]
    _, period = periods
    cycles = _warm_up_cycles(period, elapsed[-1])
    used, warming = _warm_up_rows(rows.values, elapsed, period, cycles)
    y = rows.values[used] if len(used) else np.zeros(1)
    times = elapsed[used] if len(used) else np.zeros(1)

    # Changes between rows of one phase show the trend and the noise, free of the seasons.
    earlier, later = _pairs(rows.long_phases[used]) if cycles else _halves(len(y))
    changes = y[later] - y[earlier]
    slope = 0.0
    if has_trend and len(changes):
        slope = float(np.median(changes / np.maximum(times[later] - times[earlier], 1)))
    rest = y - slope * times

    profiles = [np.zeros(phases) for phases in periods]
    if cycles and len(changes):
        noise = robust_deviation(changes) / np.sqrt(2)
        profiles, rest = _decomposed(rest, rows.short_phases[used], rows.long_phases[used], periods, noise)

    steps = np.abs(np.diff(rest)) if len(rest) > 1 else np.zeros(1)
    mean_step = float(np.minimum(steps, 3 * np.quantile(steps, 0.75)).mean())
    spread = mean_step * (_SEASONAL_SPREAD_PER_STEP if cycles else _SPREAD_PER_STEP)
    return State(
        time=rows.times[0] - 1,
        level=float(np.median(rest[:_LEVEL_ROWS])) - slope,
        slope=slope,
        spread=spread,
        profiles=profiles,
        fault_streaks=[np.zeros(phases, int) for phases in periods],
        warming=warming + 0.5,  # so that rounding cannot decide whether the last of those rows is among them
        warm_up_cycles=cycles,
        baseline_scale=spread,
    )


def _warm_up_cycles(period: int, duration: float) -> int:
    """Return how many cycles the profiles are fitted on: three if that leaves half a cycle over, and otherwise two."""
    if period == 1:
        return 0
    return 3 if duration >= 3.5 * period else 2


def _warm_up_rows(values: np.ndarray, elapsed: np.ndarray, period: int, cycles: int) -> tuple[np.ndarray, float]:
    """Return the known rows of the first `cycles`, and the steps until those cycles end."""
    known = np.flatnonzero(np.isfinite(values))
    if not cycles or not len(known):
        return known[:_PLAIN_ROWS], cycles * period
    cycle_numbers = (elapsed[known] + 0.5) // period
    last = np.unique(cycle_numbers)[:cycles][-1]  # a cycle in which the series is shut does not count
    return known[cycle_numbers <= last], max(cycles, last + 1) * period


def _pairs(phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row whose phase comes again, and the next row with that phase."""
    order = np.argsort(phases, kind="stable")
    is_same = np.diff(phases[order]) == 0
    return order[:-1][is_same], order[1:][is_same]


def _halves(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the first half, and their counterparts in the second."""
    lag = max(rows // 2, 1)
    return np.arange(rows - lag), np.arange(lag, rows)


def _decomposed(
    y: np.ndarray, short_phases: np.ndarray, long_phases: np.ndarray, periods: tuple[int, int], noise: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the profiles of the shorter and the longer season, and the values without them."""
    short_period, long_period = periods
    level = np.median(y)
    for _ in range(2):  # the level and the profiles each need the other
        short = _profile(y - level, short_phases, short_period, noise * 2)  # its cycles also differ by the weekday
        long = _profile(y - level - short[short_phases], long_phases, long_period, noise)
        deseasonalised = y - short[short_phases] - long[long_phases]
        level = pd.Series(deseasonalised).rolling(max(long_period, 7), center=True, min_periods=1).median().to_numpy()
    return [short, long], deseasonalised


def _profile(x: np.ndarray, phases: np.ndarray, period: int, noise: float) -> np.ndarray:
    """Return a robust mean of the values at each of the `period` phases. `noise` is their deviation within a phase."""
    if period == 1:
        return np.zeros(1)

    def by_phase(values: np.ndarray, their_phases: np.ndarray, statistic: str) -> np.ndarray:
        found = pd.Series(values).groupby(their_phases).agg(statistic)
        return np.interp(np.arange(period), found.index, found, period=period)  # for phases without a value

    # Two values have no robust median, so there the neighbouring phases cast a third vote.
    width = min(2 * (period // 4) + 1, _NEIGHBOURING_PHASES)
    of_neighbours = median_filter(by_phase(x, phases, "median"), width, mode="wrap")
    with_two = np.flatnonzero(np.bincount(phases, minlength=period) == 2)
    medians = by_phase(np.append(x, of_neighbours[with_two]), np.append(phases, with_two), "median")[phases]

    is_a_fault = np.abs(x - medians) > 2 * _CLIPPED * noise
    clipped = np.clip(x, medians - _CLIPPED * noise, medians + _CLIPPED * noise)
    return by_phase(np.where(is_a_fault, medians, clipped), phases, "mean")
