"""From a signal to how rare its latest rows are: its means over several lengths, each side calibrated by itself."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaln, ndtr, ndtri, stdtr, stdtrit

from tab_ncl.detectors.calibration import DEFAULT_RATE
from tab_ncl.detectors.tails import JOINED_GAP, Tail, peaks
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.signal.events import runs

SIZES = np.append(0, np.geomspace(0.05, 1e6, 100))
"""The points at which a rarity is tabulated."""
SIDES = np.array([[-1], [1]])
_SMALLEST_CAP = 2  # a lower one would clip the noise itself


@dataclass(frozen=True)
class Evidence:
    """A signal is about standard normal if nothing is wrong. A rarity is the logarithm of the rows between two such."""

    lengths: np.ndarray
    caps: np.ndarray
    """For each length, the most that one row adds to a mean, so that a part of the window must be off."""
    rarities: np.ndarray
    """(lengths, sides, SIZES). A length that only shows whether a longer one still holds has zeros."""
    forced_flags: float = np.inf
    """A row beyond this is flagged by itself. It adds nothing to later rows' means, in which it would echo."""

    def weighted(self, weight: float) -> "Evidence":
        return replace(self, rarities=weight * self.rarities)

    def _sums_before(self, signal: np.ndarray, rows: int) -> list[np.ndarray]:
        """Return for each length the sum (rows,) of the capped signal over the rest of each last row's window."""
        ends = np.arange(len(signal) - rows, len(signal))
        signal = np.where(np.abs(signal) > self.forced_flags, 0, signal)
        totals = (np.append(0, np.clip(signal, -cap, cap).cumsum()) for cap in self.caps[1:])
        sums = (x[ends] - x[np.maximum(ends - n + 1, 0)] for x, n in zip(totals, self.lengths[1:], strict=True))
        return [np.zeros(rows), *sums]

    def rarity(self, signal: np.ndarray, rows: int, still_shows: float) -> np.ndarray:
        """Return how rare each of the last `rows` of `signal` is, as the logarithm of its return period in rows."""
        own = signal[-rows:]
        rarest = np.zeros(rows)
        shorter = np.full((2, rows), np.inf)
        for n, cap, before, tables in zip(
            self.lengths, self.caps, self._sums_before(signal, rows), self.rarities, strict=True
        ):
            means = SIDES * (before + np.clip(own, -cap, cap)) / n
            for sizes, table in zip(np.minimum(means, shorter / still_shows), tables, strict=True):
                rarest = np.maximum(rarest, np.interp(sizes, SIZES, table)) if table.any() else rarest
            shorter = np.minimum(shorter, means)
        return rarest

    def limits(self, signal: np.ndarray, rows: int, still_shows: float, threshold: float) -> np.ndarray:
        """Return the lowest and highest (2, rows) that each of those rows could be, and stay under the threshold."""
        sums = self._sums_before(signal, rows)
        nearest = np.full((2, rows), np.inf)
        for index, tables in enumerate(self.rarities):
            size = np.array([[np.interp(threshold, x, SIZES) if x[-1] > threshold else np.inf] for x in tables])
            needed = np.full((2, rows), -np.inf)
            for shorter, (n, cap, before) in enumerate(zip(self.lengths[: index + 1], self.caps, sums, strict=False)):
                own = n * size * (1 if shorter == index else still_shows) - SIDES * before
                needed = np.maximum(needed, np.where(own < cap, own, np.inf))
            nearest = np.minimum(nearest, needed)
        return SIDES * nearest


def of_single_rows(rarities: np.ndarray) -> Evidence:
    return Evidence(np.ones(1, int), np.full(1, np.inf), np.array([rarities], np.float32))


def of_steps(signal: np.ndarray, slow_rows: bool, rests: bool, params: Parameters) -> Evidence:
    """Calibrate single rows' errors by Student's t, or on each side by the tail of its own peaks if that is heavier.

    Faults are mostly on one side, and would be its whole tail, so no side's is heavier than that of both together.
    In a channel that mostly `rests` on one value, bursts are its way of working, and are no faults.
    """
    student = _student(signal, params)
    tails = []
    for sizes in (np.abs(signal), *np.maximum(SIDES * signal, 0)):
        sizes = sizes if rests else _without_faults(sizes, params)
        heavy = len(sizes) >= params.tail_rows[slow_rows] and len(runs(sizes > params.fault)[0]) >= params.tail_faults
        tails.append(
            np.minimum(student, Tail.of(sizes, params.burst_rows, 1.0, params.widening).log_return_period(SIZES))
            if heavy
            else student
        )
    outstanding = [_outstanding(_heights(sizes, 1, params), 1, len(signal), params) for sizes in SIDES * signal]
    least = np.minimum(student, params.outstanding_spike * np.array(outstanding))
    return of_single_rows(np.maximum(np.maximum(tails[1:], tails[0]), least))


def of_sizes(sizes: np.ndarray, apart: int, floor: float) -> Evidence:
    """Calibrate a signal that is never negative, by the tail of its own peaks."""
    return of_single_rows(np.array([0 * SIZES, Tail.of(sizes, max(apart, JOINED_GAP), floor).log_return_period(SIZES)]))


def of_means(
    signal: np.ndarray, lengths: list[int], shortest: int, doubt: float, habit: int, params: Parameters
) -> Evidence:
    """Calibrate a signal's means over several lengths.

    Those over fewer rows than `shortest` raise nothing. `doubt` and `habit` are as for `_of_one_side`.
    """
    totals = np.append(0, np.clip(signal, -1e6, 1e6).cumsum())
    student = _student(signal, params)
    tables = []
    lengths = [n for n in lengths if n == 1 or params.fewest_blocks * max(2 * n, params.block_rows) <= len(signal)]
    for length in lengths:
        means = (totals[length:] - totals[:-length]) / length
        sides = [_of_one_side(sizes, length, student, doubt, habit, shortest == 1, params) for sizes in SIDES * means]
        tables.append(np.array(sides) if length >= shortest else np.zeros_like(sides))
    reached = [max(np.interp(-math.log(DEFAULT_RATE), x, SIZES) if x.any() else 0 for x in each) for each in tables]
    caps = [np.inf, *(max(params.caps[shortest == 1] * size, _SMALLEST_CAP) for size in reached[1:])]
    return Evidence(
        np.array(lengths), np.array(caps), np.array(tables, np.float32), 2 * float(reached[0]) or params.gross_noise
    )


def _of_one_side(
    means: np.ndarray, length: int, student: np.ndarray, doubt: float, habit: int, bursts: bool, params: Parameters
) -> np.ndarray:
    """Return the rarity of each of `SIZES` by Student's t, or by an exponential tail from the blocks' peaks if that is
    heavier. That tail falls `doubt` times as slowly.

    Whatever the tail says, a size that `habit` events reached is no alarm. In a signal that can have `bursts`, one that
    dwarfs all but a few is an alarm.
    """
    quartile = np.quantile(means, 0.75) - np.median(means)
    unit = max(quartile / ndtri(0.75), length**-0.5) if length > 1 else 1
    block = max(2 * length, params.block_rows)
    # Windows that overlap are not so many chances of a false alarm as rows are.
    table = lightest = np.interp(SIZES / unit, SIZES, student) + params.overlap * math.log(length) * np.tanh(
        SIZES / unit
    )
    if len(means) >= params.fewest_blocks * block / 2:
        middle, high = np.quantile(means[len(means) % block :].reshape(-1, block).max(1), [0.5, params.high_peaks])
        fall = doubt * max(high - middle, 0.3 * unit) / math.log(0.5 / (1 - params.high_peaks))
        rarity = math.log(params.block_rows / (1 - params.high_peaks))
        high = max(high, unit)
        table = np.minimum(table, np.minimum(rarity * SIZES / high, rarity + np.maximum(SIZES - high, 0) / fall))
    heights = _heights(means, length, params)
    if bursts:
        table = np.maximum(table, np.minimum(lightest, _outstanding(heights, unit, len(means), params)))
    return np.minimum(table, params.habit_rarity * SIZES / heights[min(habit, len(heights) - 1)])


def _heights(sizes: np.ndarray, length: int, params: Parameters) -> np.ndarray:
    """Return the heights of the separate events, highest first."""
    return np.maximum(np.append(sizes[peaks(sizes, max(length, params.burst_apart))], 0), 1e-9)


def _outstanding(heights: np.ndarray, unit: float, rows: int, params: Parameters) -> np.ndarray:
    """Return the least rarity of each size: however heavy the tail, an event that dwarfs all but a few is an alarm."""
    usual = max(heights[min(params.usual_rank, len(heights) - 1)], params.least_usual * unit)
    if rows < params.ranked_rows:
        return np.zeros(len(SIZES))
    return params.usual_rarity * SIZES / usual


def _student(signal: np.ndarray, params: Parameters) -> np.ndarray:
    # A fault says nothing of the normal errors. Each t is scaled to hold as many within one spread as a normal.
    freedoms = np.array(params.tail_freedoms)[:, None]
    ordinary = signal[np.abs(signal) < params.fault][-params.search_rows :]
    scales = 1 / stdtrit(freedoms, ndtr(1))
    density = -(freedoms + 1) / 2 * np.log1p((ordinary / scales) ** 2 / freedoms)
    density -= np.log(scales * np.sqrt(freedoms)) + betaln(0.5, freedoms / 2)
    usual, doubt = params.usual_freedom
    best = int(np.argmax(density.sum(1) - (np.log(freedoms[:, 0] / usual) / doubt) ** 2 / 2))
    return -np.log(2 * stdtr(freedoms[best], -SIZES / scales[best]) + 1e-300)


def _without_faults(sizes: np.ndarray, params: Parameters) -> np.ndarray:
    """Return the sizes with those of faults set to 0.

    A heavy tail has peaks of every height. Those beyond a wide gap are of another kind, and must not hide.
    """
    heights = np.maximum(sizes[peaks(sizes, params.burst_rows)], params.fault)
    few = heights[:-1] >= np.quantile(sizes, 1 - params.most_faults)
    gaps = np.flatnonzero(few & (heights[:-1] > params.gap * heights[1:]))
    return np.where(sizes < heights[gaps[-1]], sizes, 0) if len(gaps) else sizes
