"""The affiliation F-score (Huet et al. 2022) at the best of TSB-AD's thresholds.

Each event owns the zone of time that is nearest to it. A flag's precision is the chance that a random time in its zone
is further from the event. An anomalous time's recall is the chance that a random time is further from it than the
nearest flag is. Both are linear between multiples of half a row (precision) or a quarter (recall), so sums over the
middles of such cells are the exact integrals.
"""

import numpy as np

from tab_ncl.benchmark.metrics.sweeps import EPSILON, STEPS, distinct_thresholds, sums_above
from tab_ncl.signal.events import runs


class Affiliation:
    """Holds what depends on the labels alone."""

    def __init__(self, labels: np.ndarray) -> None:
        starts, ends = runs(labels)
        borders = np.concatenate([[0], (ends[:-1] + starts[1:]) / 2, [len(labels)]])
        self.zones = len(starts)

        # For each half row: its zone, and the precision of a flag there.
        time = np.arange(0.25, len(labels), 0.5)
        zone = np.repeat(np.arange(self.zones), (2 * np.diff(borders)).astype(int))
        low = borders[zone]
        high = borders[zone + 1]
        distance = np.maximum(starts[zone] - time, time - ends[zone])  # negative inside the event
        closer = np.minimum(ends[zone] + distance, high) - np.maximum(starts[zone] - distance, low)
        self.cell_zone = zone
        self.cell_precision = np.where(distance < 0, 1, 1 - closer / (high - low))

        # For each anomalous row: the borders of its zone, and its weight in the mean recall.
        self.anomalous = np.flatnonzero(labels)
        zone = np.repeat(np.arange(self.zones), ends - starts)
        self.low = borders[zone]
        self.high = borders[zone + 1]
        self.recall_weight = 1 / (ends - starts)[zone] / self.zones

    def best_f(self, height: np.ndarray) -> float:
        """Return the best F-score over the thresholds, given each row's `height` (T,) from `sweeps.heights`.

        It is NaN for constant scores, as in TSB-AD, since nothing is ever flagged.
        """
        flagged = self._flagged_by_zone(height, weights=None)
        credit = self._flagged_by_zone(height, self.cell_precision)
        zones_with_a_flag = np.count_nonzero(flagged, 0)
        precisions = (credit / np.maximum(flagged, 1)).sum(0) / np.maximum(zones_with_a_flag, 1)
        best = np.nan
        recall = 1.0
        for threshold in distinct_thresholds(height):
            # Recall only falls as the threshold rises, so the last one computed bounds this one.
            if not _f_score(precisions[threshold], recall) <= best:
                recall = self._recall(height > threshold)
                best = np.fmax(best, _f_score(precisions[threshold], recall))
        return best

    def _flagged_by_zone(self, height: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Return the total weight (zones, thresholds) of the half rows that each threshold flags in each zone."""
        bins = self.cell_zone * (STEPS + 1) + np.repeat(height, 2)
        by_height = np.bincount(bins, weights, self.zones * (STEPS + 1)).reshape(self.zones, -1)
        return sums_above(by_height)

    def _recall(self, flags: np.ndarray) -> float:
        """Return the mean recall of the `flags` (T,). A flagged row has a recall of 1, so only others are measured."""
        missed = ~flags[self.anomalous]
        points = self.anomalous[missed]
        low = self.low[missed]
        high = self.high[missed]
        flagged = np.concatenate([[-np.inf], np.flatnonzero(flags), [np.inf]])
        following = np.searchsorted(flagged, points)
        behind = flagged[following - 1] + 1
        ahead = flagged[following]
        behind = np.where(behind > low, behind, -np.inf)
        ahead = np.where(ahead < high, ahead, np.inf)
        time = points + np.arange(0.125, 1, 0.25)[:, None]
        distance = np.minimum(time - behind, ahead - time)
        closer = np.minimum(time + distance, high) - np.maximum(time - distance, low)
        return 1 - (closer.mean(0) / (high - low) * self.recall_weight[missed]).sum()


def _f_score(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall + EPSILON)
