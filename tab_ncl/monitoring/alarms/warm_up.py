"""The smoother's first state, from a robust decomposition of a series' first cycles."""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from tab_ncl.monitoring.alarms.smoother import Inputs, State
from tab_ncl.signal.scaling import robust_deviation

_PLAIN_ROWS = 32  # that the level and the spread start from, where there is no season
_CLIPPED = 2.5  # deviations from a phase's median, beyond which a value counts no further


def first_state(rows: Inputs, periods: tuple[int, int], trend: bool) -> State:
    """Estimate the level, trend, seasons and spread from the first cycles.

    `periods` are the phases of the shorter and the longer season. Two cycles are used, or three out of four.
    """
    elapsed = rows.times - rows.times[0]
    period = periods[1]
    cycles = 0 if period == 1 else 3 if elapsed[-1] >= 3.5 * period else 2
    known = np.flatnonzero(np.isfinite(rows.values))
    warming = cycles * period
    if cycles and len(known):
        numbers = (elapsed[known] + 0.5) // period
        last = np.unique(numbers)[:cycles][-1]  # a cycle in which the series is shut does not count
        known = known[numbers <= last]
        warming = max(warming, (last + 1) * period)
    else:
        known = known[:_PLAIN_ROWS]
    y, t = (rows.values[known], elapsed[known]) if len(known) else (np.zeros(1), np.zeros(1))
    earlier, later = _pairs(rows.long_phases[known]) if cycles else _halves(len(y))
    changes = y[later] - y[earlier]
    slope = float(np.median(changes / np.maximum(t[later] - t[earlier], 1))) if trend and len(changes) else 0.0
    rest = y - slope * t
    profiles = [np.zeros(periods[0]), np.zeros(period)]
    if cycles and len(changes):
        noise = robust_deviation(changes) / np.sqrt(2)
        phases = (rows.short_phases[known], rows.long_phases[known])
        level = np.median(rest)
        for _ in range(2):  # the level and the profiles each need the other
            short = _profile(rest - level, phases[0], periods[0], noise * 2)
            profiles = [short, _profile(rest - level - short[phases[0]], phases[1], period, noise)]
            adjusted = rest - profiles[0][phases[0]] - profiles[1][phases[1]]
            level = pd.Series(adjusted).rolling(max(period, 7), center=True, min_periods=1).median().to_numpy()
        rest = adjusted
    steps = np.abs(np.diff(rest)) if len(rest) > 1 else np.zeros(1)
    spread = float(np.minimum(steps, 3 * np.quantile(steps, 0.75)).mean()) * (1.25 if cycles else 0.9)
    start = float(np.median(rest[:5])) - slope
    misses = [np.zeros(len(profile), int) for profile in profiles]
    return State(
        rows.times[0] - 1, start, slope, spread, profiles, misses, warming + 0.5, cycles, baseline_scale=spread
    )


def _pairs(phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row that a later cycle has the phase of, and that later row."""
    order = np.argsort(phases, kind="stable")
    is_same = np.diff(phases[order]) == 0
    return order[:-1][is_same], order[1:][is_same]


def _halves(rows: int) -> tuple[np.ndarray, np.ndarray]:
    lag = max(rows // 2, 1)
    return np.arange(rows - lag), np.arange(lag, rows)


def _profile(x: np.ndarray, phases: np.ndarray, period: int, noise: float) -> np.ndarray:
    """Return a clipped mean of each phase.

    Where two cycles disagree, the one nearer the neighbouring phases is believed.
    """
    if period == 1:
        return np.zeros(1)

    def by_phase(values: np.ndarray, places: np.ndarray, how: str) -> np.ndarray:
        found = pd.Series(values).groupby(places).agg(how)
        return np.interp(np.arange(period), found.index, found, period=period)

    around = median_filter(by_phase(x, phases, "median"), min(2 * (period // 4) + 1, 25), mode="wrap")
    pairs = np.flatnonzero(np.bincount(phases, minlength=period) == 2)
    middle = by_phase(np.append(x, around[pairs]), np.append(phases, pairs), "median")[phases]
    far = np.abs(x - middle) > 2 * _CLIPPED * noise
    return by_phase(
        np.where(far, middle, np.clip(x, middle - _CLIPPED * noise, middle + _CLIPPED * noise)), phases, "mean"
    )
