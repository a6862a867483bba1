"""How often a score is exceeded, from the peaks of normal scores: the method of peaks over a threshold."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

JOINED_GAP = 8
"""Flagged rows this close are one event."""

# These were chosen by simulating the false alarms of noise, cycles, walks and counts.
_FEWEST_PEAKS, _MOST_PEAKS, _ROWS_A_PEAK = 27, 200, 100  # how many of the highest peaks make up the tail
_LIGHT, _HEAVY = 0.18, 0.28  # the spread of their logarithms at which no transform, and the full one, is used
_SMALLEST_SPREAD = 0.06  # about that of Gaussian noise, so that a few equal peaks do not make a wall
_SPREAD_ON_A_GRID = 0.2  # in steps of the grid: one more step is never very surprising
_PRIOR_PEAKS = 45  # count as seen, so that a short training part does not doubt its own tail too much
_EXCURSION = 0.75  # the quantile above which consecutive rows are one peak
_RECURRING, _BY_CHANCE, _WIDENING = 4, 1.2, 2.0  # peaks that are a pattern; how high by chance; the most it counts


def peaks(scores: np.ndarray, apart: int) -> np.ndarray:
    """Return the rows that are the highest within `apart` rows of them, highest first. Each is one possible event."""
    rows = np.flatnonzero(scores == maximum_filter1d(scores, 2 * apart + 1, mode="nearest"))
    rows = rows[np.unique(rows // (apart + 1), return_index=True)[1]]  # a plateau is not many peaks
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    # Nor is one long excursion, which would otherwise hide itself by making up the whole tail.
    high = scores > np.quantile(scores, _EXCURSION)
    excursion = np.where(high, np.cumsum(~high), -1 - np.arange(len(scores)))[rows]
    return rows[np.sort(np.unique(excursion, return_index=True)[1])]


@dataclass(frozen=True)
class Tail:
    """Peaks above `start` fall off exponentially, after a Box-Cox transform that is stronger the heavier the tail."""

    start: float
    power: float
    spread: float
    log_rate: float
    """Of peaks that reach `start`, per row."""
    sample: float
    """How many peaks the spread rests on. The fewer, the less surprising a high one is."""

    @classmethod
    def of(
        cls, sizes: np.ndarray, apart: int = JOINED_GAP, floor: float = 1e-12, widening: float = _WIDENING
    ) -> "Tail":
        """Fit a tail to sizes that are not negative. Quantiles are used, so a few anomalies among them change little.

        Args:
            apart: How far the sizes are correlated.
            floor: Sizes below this mean nothing.
            widening: The most that high peaks which recur may widen it by.
        """
        heights = sizes[peaks(sizes, apart)]
        count = min(int(np.clip(len(sizes) // _ROWS_A_PEAK, _FEWEST_PEAKS, _MOST_PEAKS)), max(len(heights) * 3 // 4, 1))
        start = max(float(heights[min(count, len(heights) - 1)]), floor)
        ratios = np.maximum(heights[:count] / start, 1)
        power = float(np.clip((_HEAVY - _spread(np.log(ratios))) / (_HEAVY - _LIGHT), 1e-3, 1))
        excesses = (ratios**power - 1) / power
        spread = max(_spread(excesses), _SMALLEST_SPREAD, _SPREAD_ON_A_GRID * floor / start)
        if count > 2 * _RECURRING:
            # High peaks that recur are more likely a habit than anomalies. The limit keeps clear ones from hiding.
            spread *= np.clip(
                excesses[_RECURRING - 1] / math.log(count / _RECURRING) / spread / _BY_CHANCE, 1, widening
            )
        reached = max(np.count_nonzero(heights >= start * (1 - 1e-6)), count)
        return cls(start, power, float(spread), math.log(reached / len(sizes)), count + _PRIOR_PEAKS)

    def surprise(self, sizes: np.ndarray) -> np.ndarray:
        """Return the natural logarithm of the number of rows from one peak of this size to the next."""
        ratios = np.maximum(sizes, 0) / self.start
        surprises = -self.log_rate * np.minimum(ratios, 1)
        high = ratios > 1
        excess = (ratios[high] ** self.power - 1) / self.power / self.spread
        surprises[high] += self.sample * np.log1p(excess / self.sample)
        return surprises

    def size_at(self, rate: float) -> float:
        """Return the size whose peaks come `rate` times a row."""
        excess = self.sample * math.expm1(max(self.log_rate - math.log(rate), 0) / self.sample)
        return self.start * math.exp(min(math.log1p(self.power * self.spread * excess) / self.power, 200))


def _spread(excesses: np.ndarray) -> float:
    """Return the mean of an exponential sample, with its top quarter counted as no more than the rest's highest."""
    kept = max(len(excesses) * 3 // 4, 1)
    return float(np.minimum(excesses, np.sort(excesses)[kept - 1]).sum() / kept)
