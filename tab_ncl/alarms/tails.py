"""How often a score is exceeded, from the peaks of normal scores: the method of peaks over a threshold."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

JOINED_GAP = 8
"""Flagged rows this close are one event."""

_FEWEST_PEAKS, _MOST_PEAKS, _ROWS_A_PEAK = 12, 200, 100
_LIGHT, _HEAVY = 0.12, 0.36
_SMALLEST_SPREAD = 0.06


def peaks(scores: np.ndarray, apart: int) -> np.ndarray:
    """The rows that are the highest within `apart` rows of them, highest first. Each is one possible event."""
    rows = np.flatnonzero(scores == maximum_filter1d(scores, 2 * apart + 1, mode="nearest"))
    rows = rows[np.unique(rows // (apart + 1), return_index=True)[1]]  # a plateau is not many peaks
    return rows[np.argsort(-scores[rows], kind="stable")]


@dataclass(frozen=True)
class Tail:
    """Peaks above `start` fall off exponentially, after a Box-Cox transform that is stronger the heavier the tail."""

    start: float
    power: float
    spread: float
    log_rate: float
    """Of peaks above `start`, per row."""

    @classmethod
    def of(cls, sizes: np.ndarray, apart: int = JOINED_GAP, floor: float = 1e-12) -> "Tail":
        """From sizes that are not negative. Quantiles are used, so a few anomalies among them change little.

        Args:
            apart: How far the sizes are correlated.
            floor: Sizes below this mean nothing.
        """
        heights = sizes[peaks(sizes, apart)]
        count = min(int(np.clip(len(sizes) // _ROWS_A_PEAK, _FEWEST_PEAKS, _MOST_PEAKS)), max(len(heights) * 3 // 4, 1))
        start = max(float(heights[min(count, len(heights) - 1)]), floor)
        ratios = np.maximum(heights[:count] / start, 1)
        power = float(np.clip((_HEAVY - _spread(np.log(ratios))) / (_HEAVY - _LIGHT), 1e-3, 1))
        # With few peaks the spread is uncertain, and underrating it costs far more false alarms than overrating saves.
        spread = max(_spread((ratios**power - 1) / power), _SMALLEST_SPREAD) * (1 + 4 / count)
        return cls(start, power, spread, math.log(count / len(sizes)))

    def surprise(self, sizes: np.ndarray) -> np.ndarray:
        """The natural logarithm of the number of rows from one peak of this size to the next."""
        ratios = np.maximum(sizes, 0) / self.start
        excess = (np.maximum(ratios, 1) ** self.power - 1) / self.power / self.spread
        return excess - self.log_rate * np.minimum(ratios, 1)

    def size_at(self, rate: float) -> float:
        """The size whose peaks come `rate` times a row."""
        excess = max(self.log_rate - math.log(rate), 0)
        return self.start * (1 + self.power * self.spread * excess) ** (1 / self.power)


def _spread(excesses: np.ndarray) -> float:
    """The mean of an exponential sample, with its top quarter counted as no more than the rest's highest."""
    kept = max(len(excesses) * 3 // 4, 1)
    return float(np.minimum(excesses, np.sort(excesses)[kept - 1]).sum() / kept)
