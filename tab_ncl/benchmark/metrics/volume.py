"""Range-AUC for every buffer size at once; its mean over the sizes is the volume under the surface (VUS).

A point's level is the first of the 250 thresholds that flags it, so any count per threshold is a cumulative sum over
levels. Only the points near an event change with the buffer.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from tab_ncl.signal.events import reduce_spans, runs

_THRESHOLDS = 250
_WEIGHTS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Convention:
    """Where the two suites' definitions differ."""

    buffer_starts_on_last_point: bool
    touching_buffers_merge: bool
    unflagged_buffer_counts: bool
    """Whether recall's denominator holds all of the buffer's weight, or only the flagged part."""
    trapezoid_pr: bool


class Volume:
    """Holds what depends on the labels alone."""

    def __init__(self, labels: np.ndarray, largest_buffer: int, convention: Convention) -> None:
        self.labels = labels
        self.convention = convention
        self.buffers = np.arange(largest_buffer + 1)
        self.starts, self.ends = runs(labels)
        self.lag = int(convention.buffer_starts_on_last_point)
        self.half = largest_buffer // 2
        self._group_near_points()

    def _group_near_points(self) -> None:
        """Group the normal points by how their weight depends on the buffer.

        One event's buffer gives a weight of at least 0.707 and the sum is capped at 1, so two events matter at most.
        """
        far = 2 * (len(self.labels) + self.half + 1)
        points = np.flatnonzero(~self.labels)
        following = np.searchsorted(self.starts, points)
        last_points = np.concatenate([[-far, -far], self.ends - 1])
        first_points = np.concatenate([self.starts, [far, far]])
        behind = points - last_points[following + 1] + self.lag
        ahead = first_points[following] - points
        near = np.minimum(behind, ahead) <= self.half
        self.near = points[near]
        following = following[near]
        behind = behind[near]
        ahead = ahead[near]
        second = np.minimum.reduce(
            [
                np.maximum(behind, ahead),
                self.near - last_points[following] + self.lag,
                first_points[following + 1] - self.near,
                np.full(len(self.near), self.half + 1),
            ]
        )
        first = np.minimum(behind, ahead)
        shape = (self.half + 2,) * 3
        keys = np.ravel_multi_index((first, first - self.lag * (behind < ahead), second), shape)
        groups, self.group = np.unique(keys, return_inverse=True)
        # The half-buffer at which the nearest event reaches a group, its distance, and that at which a second does.
        self.reached, self.distance, self.saturated = np.array(np.unravel_index(groups, shape))

    def areas(self, scores: np.ndarray, ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ROC and PR areas for each buffer size."""
        count = len(scores)
        positives = self.labels.sum()
        thresholds = ascending[::-1][np.linspace(0, count - 1, _THRESHOLDS).astype(int)]
        flagged = count - np.searchsorted(ascending, thresholds)

        def level(values: np.ndarray) -> np.ndarray:
            return np.searchsorted(-thresholds, -values)

        buffered = self._flagged_buffer_weight(level(scores[self.near]))
        hits = np.bincount(level(scores[self.labels]), minlength=_THRESHOLDS).cumsum() + buffered
        relevant = positives + (buffered[:, -1:] if self.convention.unflagged_buffer_counts else buffered) / 2
        recall = np.minimum(hits / relevant, 1) * self._share_found(level(self._peaks(scores)))[self.buffers // 2]

        around = ((0, 0), (1, 1))
        recall = np.pad(recall, around, constant_values=(0, 1))
        fallout = np.pad((flagged - hits) / (count - relevant), around, constant_values=(0, 1))
        precision = np.pad(hits / flagged, ((0, 0), (1, 0)), constant_values=1)
        height = _midpoints(precision) if self.convention.trapezoid_pr else precision[:, 1:]
        return (np.diff(fallout) * _midpoints(recall)).sum(1), (np.diff(recall[:, :-1]) * height).sum(1)

    def _flagged_buffer_weight(self, levels: np.ndarray) -> np.ndarray:
        """Return the weight of the flagged points that lie in a buffer, as (buffers, thresholds)."""
        groups = len(self.reached)
        counts = coo_array((np.ones(len(levels)), (levels, self.group)), shape=(_THRESHOLDS, groups)).tocsc()
        blocks = []
        for buffers in np.array_split(
            self.buffers, min(len(self.buffers), 1 + groups * len(self.buffers) // _WEIGHTS_AT_ONCE)
        ):
            halves = buffers // 2
            active = np.searchsorted(self.reached, halves[-1], "right")
            weights = np.sqrt(np.maximum(1 - self.distance[:active, None] / np.maximum(buffers, 1), 0))
            weights[self.reached[:active, None] > halves] = 0
            weights[self.saturated[:active, None] <= halves] = 1
            blocks.append(counts[:, :active] @ weights)
        return np.hstack(blocks).T.cumsum(1)

    def _peaks(self, scores: np.ndarray) -> np.ndarray:
        """Return the highest score in each event and its buffer: (half-buffers, events)."""
        halves = np.arange(self.half + 1)[:, None]
        before = scores.take(self.starts - halves, mode="clip")
        after = scores.take(self.ends - 1 + np.maximum(halves - self.lag, 0), mode="clip")
        inside = reduce_spans(np.maximum, scores, self.starts, self.ends)
        return np.maximum(np.maximum.accumulate(np.maximum(before, after)), inside)

    def _share_found(self, levels: np.ndarray) -> np.ndarray:
        """Return the share of buffered events with a flagged point, overlapping ones as one: (half-buffers,
        thresholds).
        """
        halves = np.arange(self.half + 1)[:, None]
        reach = self.ends[:-1] - 1 + np.maximum(halves - self.lag, 0) + self.convention.touching_buffers_merge
        opens = np.pad(reach < self.starts[1:] - halves, ((0, 0), (1, 0)), constant_values=True)
        first_flagged = np.minimum.reduceat(levels.ravel(), np.flatnonzero(opens))
        cells = np.nonzero(opens)[0] * _THRESHOLDS + first_flagged
        found = np.bincount(cells, minlength=len(halves) * _THRESHOLDS).reshape(-1, _THRESHOLDS).cumsum(1)
        return found / found[:, -1:]


def _midpoints(curve: np.ndarray) -> np.ndarray:
    return (curve[:, 1:] + curve[:, :-1]) / 2
