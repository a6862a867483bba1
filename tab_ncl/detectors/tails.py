"""How often a score is exceeded, from the peaks of normal scores: the method of peaks over a threshold."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

JOINED_GAP = 8
"""Flagged rows this close are one event."""

# These were chosen by simulating the false alarms of noise, cycles, walks and counts.
_ROWS_A_PEAK = 100  # the tail has one of the highest peaks for each this many rows,
_FEWEST_PEAKS = 27  # but at least this many,
_MOST_PEAKS = 200  # and at most this many
_LIGHT = 0.18  # up to this spread of the peaks' logarithms, they are not transformed
_HEAVY = 0.28  # from this spread on, their logarithms are used
_SMALLEST_SPREAD = 0.06  # about that of Gaussian noise, so that a few equal peaks do not make a wall
_SPREAD_ON_A_GRID = 0.2  # in steps of the grid: one more step is never very surprising
_PRIOR_PEAKS = 45  # count as seen, so that a short training part does not doubt its own tail too much
_EXCURSION = 0.75  # the quantile above which consecutive rows are one peak
_RECURRING = 4  # this many high peaks are a pattern, and no longer anomalies
_BY_CHANCE = 1.2  # the factor by which the last of them may exceed its expected height by chance
_WIDENING = 2.0  # the most that they widen the tail by, so that clear anomalies which recur do not hide


def peaks(scores: np.ndarray, apart: int) -> np.ndarray:
    """Return the rows that are the highest within `apart` rows of them, highest first. Each is one possible event."""
    rows = np.flatnonzero(scores == maximum_filter1d(scores, 2 * apart + 1, mode="nearest"))
    rows = _first_of_each(rows, groups=rows // (apart + 1))  # a plateau is not many peaks
    rows = rows[np.argsort(-scores[rows], kind="stable")]

    # Nor is one long excursion, which would otherwise hide itself by making up the whole tail. The rows of an
    # excursion share a number, and every other row has a negative one of its own.
    is_high = scores > np.quantile(scores, _EXCURSION)
    excursions = np.where(is_high, np.cumsum(~is_high), -1 - np.arange(len(scores)))
    return _first_of_each(rows, groups=excursions[rows])


def _first_of_each(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return those of the `rows` that are the first of their group, in their given order."""
    _, firsts = np.unique(groups, return_index=True)
    return rows[np.sort(firsts)]


@dataclass(frozen=True)
class Tail:
    """A model of how often high peaks come: above `start`, they fall off exponentially after a Box-Cox transform.

    Attributes:
        start: The height at which the tail begins.
        power: The transform's power: 1 for a light tail, down to nearly 0, which is the logarithm, for a heavy one.
        spread: The mean transformed excess over `start`.
        log_rate: The natural logarithm of how many peaks a row reach `start`.
        sample: How many peaks the spread rests on. The fewer, the less surprising a high peak is.
    """

    start: float
    power: float
    spread: float
    log_rate: float
    sample: float

    @classmethod
    def of(
        cls, sizes: np.ndarray, apart: int = JOINED_GAP, floor: float = 1e-12, widening: float = _WIDENING
    ) -> "Tail":
        """Fit a tail to sizes that are not negative. Quantiles are used, so a few anomalies among them change little.

        Args:
            sizes: (T,), from normal rows.
            apart: Over how many rows the sizes are correlated.
            floor: Sizes below this mean nothing.
            widening: The most that high peaks which recur may widen it by.
        """
        heights = sizes[peaks(sizes, apart)]
        wanted = int(np.clip(len(sizes) // _ROWS_A_PEAK, _FEWEST_PEAKS, _MOST_PEAKS))
        available = max(len(heights) * 3 // 4, 1)  # the lowest quarter of the peaks is no tail
        count = min(wanted, available)
        start = max(float(heights[min(count, len(heights) - 1)]), floor)
        ratios = np.maximum(heights[:count] / start, 1)
        power = float(np.clip((_HEAVY - _spread(np.log(ratios))) / (_HEAVY - _LIGHT), 1e-3, 1))
        excesses = (ratios**power - 1) / power
        spread = max(_spread(excesses), _SMALLEST_SPREAD, _SPREAD_ON_A_GRID * floor / start)
        if count > 2 * _RECURRING:
            # High peaks that recur are more likely normal than anomalous, so the tail widens to take them in.
            implied_spread = excesses[_RECURRING - 1] / math.log(count / _RECURRING)
            spread *= np.clip(implied_spread / spread / _BY_CHANCE, 1, widening)
        reached = max(np.count_nonzero(heights >= start * (1 - 1e-6)), count)
        return cls(start, power, float(spread), math.log(reached / len(sizes)), count + _PRIOR_PEAKS)

    def log_return_period(self, sizes: np.ndarray) -> np.ndarray:
        """Return for each size the natural logarithm of the number of rows from one such peak to the next."""
        ratios = np.maximum(sizes, 0) / self.start
        log_periods = -self.log_rate * np.minimum(ratios, 1)
        high = ratios > 1
        excess = (ratios[high] ** self.power - 1) / self.power / self.spread
        log_periods[high] += self.sample * np.log1p(excess / self.sample)
        return log_periods

    def size_at(self, rate: float) -> float:
        """Return the size whose peaks come `rate` times a row."""
        excess = self.sample * math.expm1(max(self.log_rate - math.log(rate), 0) / self.sample)
        log_ratio = math.log1p(self.power * self.spread * excess) / self.power
        return self.start * math.exp(min(log_ratio, 200))  # the limit keeps it finite


def _spread(excesses: np.ndarray) -> float:
    """Return the mean of an exponential sample, with its top quarter counted as no more than the rest's highest."""
    kept = max(len(excesses) * 3 // 4, 1)
    return float(np.minimum(excesses, np.sort(excesses)[kept - 1]).sum() / kept)
