"""Estimating, from a signal's training rows, the log return period of each of the `SIZES`.

Each estimate starts from Student's t. It is lowered where the signal's own peaks show a heavier tail, and raised again
for events that dwarf nearly all others.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, ndtr, ndtri, stdtr, stdtrit

from tab_ncl.detectors.calibration import DEFAULT_RATE
from tab_ncl.detectors.tails import JOINED_GAP, Tail, peaks
from tab_ncl.monitoring.alarms.evidence import SIDES, SIZES, Evidence
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.signal.events import runs

_SMALLEST_CAP = 2  # a lower one would clip the noise itself
_NARROWEST_PEAKS = 0.3  # in deviations of the means: the least that a high peak is taken to exceed the median one by


class Averaging(NamedTuple):
    """How a signal's means are calibrated.

    Attributes:
        lengths: The numbers of rows to average over, rising from 1.
        shortest: Means over fewer rows than this raise no alarm.
        doubt: The tail of the means is taken to fall this many times as slowly as their peaks suggest.
        habitual_events: A size that this many training events reached is the series' habit, and no alarm.
    """

    lengths: list[int]
    shortest: int
    doubt: float
    habitual_events: int

    @property
    def single_rows_count(self) -> bool:
        return self.shortest == 1


def of_errors(signal: np.ndarray, slow_rows: bool, rests: bool, params: Parameters) -> Evidence:
    """Calibrate single rows' errors: by Student's t, or on each side by the tail of its own peaks if that is heavier.

    Args:
        signal: (T,): the training errors, in spreads.
        slow_rows: Whether the rows are a day or more apart.
        rests: Whether the channel mostly rests on one value. Its bursts are then its way of working, and no faults.
        params: The alarms' parameters.
    """
    student = _student(signal, params)
    fewest_rows = params.slow_tail_rows if slow_rows else params.tail_rows

    def by_own_tail(sizes: np.ndarray) -> np.ndarray:
        if not rests:
            sizes = _without_faults(sizes, params)
        large_errors, _ = runs(sizes > params.fault)
        if len(sizes) < fewest_rows or len(large_errors) < params.tail_faults:
            return student
        tail = Tail.of(sizes, apart=params.burst_rows, floor=1.0, widening=params.widening)
        return np.minimum(student, tail.log_return_period(SIZES))

    # Faults are mostly on one side, and would be its whole tail. So no side's is heavier than that of both together.
    of_both_sides = by_own_tail(np.abs(signal))
    tables = []
    for sizes in SIDES * signal:
        table = np.maximum(by_own_tail(np.maximum(sizes, 0)), of_both_sides)
        outstanding = _outstanding(_event_heights(sizes, 1, params), 1, len(signal), params)
        tables.append(np.maximum(table, np.minimum(student, params.outstanding_spike * outstanding)))
    return Evidence.of_single_rows(np.array(tables))


def of_sizes(sizes: np.ndarray, apart: int, floor: float) -> Evidence:
    """Calibrate a signal that is never negative, by the tail of its own peaks. The parameters are `Tail.of`'s."""
    tail = Tail.of(sizes, max(apart, JOINED_GAP), floor)
    never_below = np.zeros(len(SIZES))
    return Evidence.of_single_rows(np.array([never_below, tail.log_return_period(SIZES)]))


def of_means(signal: np.ndarray, averaging: Averaging, params: Parameters) -> Evidence:
    """Calibrate the means of a signal (T,) over each of those lengths that it has enough rows for."""
    totals = np.append(0, np.clip(signal, -1e6, 1e6).cumsum())
    student = _student(signal, params)
    cap_factor = params.level_cap if averaging.single_rows_count else params.noise_cap
    lengths = []
    tables = []
    alarm_sizes = []
    for length in averaging.lengths:
        if length > 1 and params.fewest_blocks * _block_rows(length, params) > len(signal):
            continue
        table = np.zeros((2, len(SIZES)))
        if length >= averaging.shortest:
            means = (totals[length:] - totals[:-length]) / length
            table = np.array([_of_one_side(sizes, length, student, averaging, params) for sizes in SIDES * means])
        lengths.append(length)
        tables.append(table)
        alarm_sizes.append(max(_alarm_size(side) for side in table))

    caps = [np.inf] + [max(cap_factor * size, _SMALLEST_CAP) for size in alarm_sizes[1:]]
    echo_limit = 2 * alarm_sizes[0] or params.gross_noise
    return Evidence(np.array(lengths), np.array(caps), np.array(tables, np.float32), echo_limit)


def _block_rows(length: int, params: Parameters) -> int:
    """Return the rows in each of the blocks whose peaks show the tail of a mean of that `length`."""
    return max(2 * length, params.block_rows)


def _alarm_size(table: np.ndarray) -> float:
    """Return the size that is an alarm at the default rate, or 0 for a table that raises none."""
    if not table.any():
        return 0.0
    return float(np.interp(-math.log(DEFAULT_RATE), table, SIZES))


def _of_one_side(
    means: np.ndarray, length: int, student: np.ndarray, averaging: Averaging, params: Parameters
) -> np.ndarray:
    """Return the log return period of each size, for a signal's means over `length` rows on their positive side."""
    deviation = 1.0
    if length > 1:  # means of correlated rows vary more than the 1 / root(length) of independent ones
        upper_quartile = np.quantile(means, 0.75) - np.median(means)
        deviation = max(upper_quartile / ndtri(0.75), length**-0.5)

    # Windows that overlap are not so many chances of a false alarm as rows are.
    for_overlap = params.overlap * math.log(length) * np.tanh(SIZES / deviation)
    by_student = np.interp(SIZES / deviation, SIZES, student) + for_overlap
    table = by_student
    block = _block_rows(length, params)
    if len(means) >= params.fewest_blocks * block / 2:
        table = np.minimum(table, _by_block_peaks(means, block, deviation, averaging.doubt, params))

    heights = _event_heights(means, length, params)
    if averaging.single_rows_count:
        table = np.maximum(table, np.minimum(by_student, _outstanding(heights, deviation, len(means), params)))
    habitual_height = heights[min(averaging.habitual_events, len(heights) - 1)]
    return np.minimum(table, params.habit_log_period * SIZES / habitual_height)


def _by_block_peaks(means: np.ndarray, block: int, deviation: float, doubt: float, params: Parameters) -> np.ndarray:
    """Return the log return period of each size, by an exponential tail through two quantiles of the blocks' peaks."""
    block_peaks = means[len(means) % block :].reshape(-1, block).max(1)
    median, high = np.quantile(block_peaks, [0.5, params.high_peaks])
    share_above = 1 - params.high_peaks
    scale = doubt * max(high - median, _NARROWEST_PEAKS * deviation) / math.log(0.5 / share_above)
    at_high = math.log(params.block_rows / share_above)
    high = max(high, deviation)
    up_to_high = at_high * SIZES / high
    beyond_high = at_high + np.maximum(SIZES - high, 0) / scale
    return np.minimum(up_to_high, beyond_high)


def _event_heights(sizes: np.ndarray, length: int, params: Parameters) -> np.ndarray:
    """Return the heights of the separate events, highest first. There is always one, and each is positive."""
    heights = sizes[peaks(sizes, max(length, params.burst_apart))]
    return np.maximum(np.append(heights, 0), 1e-9)


def _outstanding(heights: np.ndarray, deviation: float, rows: int, params: Parameters) -> np.ndarray:
    """Return a floor under each size's log period, by which an event that dwarfs all but a few is always an alarm."""
    if rows < params.ranked_rows:
        return np.zeros(len(SIZES))
    usual_height = max(heights[min(params.usual_rank, len(heights) - 1)], params.least_usual * deviation)
    return params.usual_log_period * SIZES / usual_height


def _student(signal: np.ndarray, params: Parameters) -> np.ndarray:
    """Return each size's log return period under the Student's t that is likeliest, given the signal and a prior."""
    ordinary = signal[np.abs(signal) < params.fault][-params.search_rows :]  # a fault says nothing of normal errors
    freedoms = np.array(params.tail_freedoms)[:, None]
    scales = 1 / stdtrit(freedoms, ndtr(1))  # so that each t has as many errors within one spread as a normal has
    log_density = -(freedoms + 1) / 2 * np.log1p((ordinary / scales) ** 2 / freedoms)
    log_density -= np.log(scales * np.sqrt(freedoms)) + betaln(0.5, freedoms / 2)
    log_prior = -((np.log(freedoms[:, 0] / params.usual_freedom) / params.freedom_spread) ** 2) / 2
    best = int(np.argmax(log_density.sum(1) + log_prior))
    two_sided_chance = 2 * stdtr(freedoms[best], -SIZES / scales[best])
    return -np.log(two_sided_chance + 1e-300)


def _without_faults(sizes: np.ndarray, params: Parameters) -> np.ndarray:
    """Return the sizes with those of faults set to 0, so that faults do not widen the tail that should show them.

    A heavy tail has peaks of every height. A few peaks that stand beyond a wide gap are of another kind.
    """
    heights = np.maximum(sizes[peaks(sizes, params.burst_rows)], params.fault)
    are_few = heights[:-1] >= np.quantile(sizes, 1 - params.most_faults)
    gaps = np.flatnonzero(are_few & (heights[:-1] > params.gap * heights[1:]))
    if not len(gaps):
        return sizes
    lowest_fault = heights[gaps[-1]]
    return np.where(sizes < lowest_fault, sizes, 0)
