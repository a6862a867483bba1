"""Range-AUC for every buffer size at once; its mean over the sizes is the volume under the surface (VUS).

A buffer of size b gives the normal points within b / 2 of an event a partial label, the root of 1 - distance / b.
The suites' own code passes over the series for each of 250 thresholds and each buffer size. Two things avoid that here:

- A point's level is the first threshold that flags it, so any count per threshold is a cumulative sum over levels.
- Only the points near an event change with the buffer, and those fall into a few groups that change alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from tab_ncl.signal.events import reduce_spans, runs

_THRESHOLDS = 250
_WEIGHTS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Convention:
    """Where the two suites' definitions differ.

    Attributes:
        buffer_starts_on_last_point: Whether the buffer after an event starts on its last point, and not after that.
        touching_buffers_merge: Whether two events whose buffers only touch count as one.
        unflagged_buffer_counts: Whether recall's denominator has all of the buffer's weight, or only the flagged part.
        trapezoid_pr: Whether the area under the PR curve is taken by trapezoids, or by steps.
    """

    buffer_starts_on_last_point: bool
    touching_buffers_merge: bool
    unflagged_buffer_counts: bool
    trapezoid_pr: bool


class Volume:
    """Computes the areas for one series' labels. What depends on the labels alone is prepared once.

    Attributes:
        buffers: Every buffer size, from 0 to the largest.
        half: Half of the largest, which is how far it reaches on each side.
        lag: 1 if the buffer after an event reaches one point less far, and otherwise 0.
        near: The normal points that some buffer reaches.
        group: The group of each of those.
        reached: For each group, the half-buffer from which its nearest event reaches it.
        distance: For each group, its distance from that event.
        saturated: For each group, the half-buffer from which a second event reaches it too.
    """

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
        far = 2 * (len(self.labels) + self.half + 1)  # two events that far beyond each end spare any special case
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
        # The second nearest event is the one on the other side, or the next one on either side.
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
        distance = np.where(behind < ahead, first - self.lag, first)
        keys = np.ravel_multi_index((first, distance, second), shape)
        groups, self.group = np.unique(keys, return_inverse=True)
        self.reached, self.distance, self.saturated = np.array(np.unravel_index(groups, shape))

    def areas(self, scores: np.ndarray, ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ROC area and the PR area for each buffer size. `ascending` is the sorted `scores`."""
        count = len(scores)
        positives = self.labels.sum()
        thresholds = ascending[::-1][np.linspace(0, count - 1, _THRESHOLDS).astype(int)]
        flagged = count - np.searchsorted(ascending, thresholds)

        def level(values: np.ndarray) -> np.ndarray:
            return np.searchsorted(-thresholds, -values)

        buffered = self._flagged_buffer_weight(level(scores[self.near]))
        hits = np.bincount(level(scores[self.labels]), minlength=_THRESHOLDS).cumsum() + buffered
        counted_buffer = buffered[:, -1:] if self.convention.unflagged_buffer_counts else buffered
        relevant = positives + counted_buffer / 2
        share_of_events_found = self._share_found(level(self._peaks(scores)))[self.buffers // 2]
        recall = np.minimum(hits / relevant, 1) * share_of_events_found

        around = ((0, 0), (1, 1))  # each curve gets a first and a last point
        recall = np.pad(recall, around, constant_values=(0, 1))
        fallout = np.pad((flagged - hits) / (count - relevant), around, constant_values=(0, 1))
        precision = np.pad(hits / flagged, ((0, 0), (1, 0)), constant_values=1)
        height = _midpoints(precision) if self.convention.trapezoid_pr else precision[:, 1:]
        roc_areas = (np.diff(fallout) * _midpoints(recall)).sum(1)
        pr_areas = (np.diff(recall[:, :-1]) * height).sum(1)
        return roc_areas, pr_areas

    def _flagged_buffer_weight(self, levels: np.ndarray) -> np.ndarray:
        """Return the weight of the flagged points that lie in a buffer, as (buffers, thresholds)."""
        groups = len(self.reached)
        counts = coo_array((np.ones(len(levels)), (levels, self.group)), shape=(_THRESHOLDS, groups)).tocsc()
        blocks = []
        block_count = min(len(self.buffers), 1 + groups * len(self.buffers) // _WEIGHTS_AT_ONCE)
        for buffers in np.array_split(self.buffers, block_count):
            halves = buffers // 2
            active = np.searchsorted(self.reached, halves[-1], "right")  # the groups are sorted by `reached`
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
        """Return the share (half-buffers, thresholds) of events that have a flagged point in them or in their buffer.

        `levels` (half-buffers, events) are those of the events' peaks. Events whose buffers overlap count as one.
        """
        halves = np.arange(self.half + 1)[:, None]
        reach = self.ends[:-1] - 1 + np.maximum(halves - self.lag, 0)
        if self.convention.touching_buffers_merge:
            reach += 1
        # An event opens a merged one unless the buffer of the event before reaches its own.
        opens = np.pad(reach < self.starts[1:] - halves, ((0, 0), (1, 0)), constant_values=True)
        first_flagged = np.minimum.reduceat(levels.ravel(), np.flatnonzero(opens))
        cells = np.nonzero(opens)[0] * _THRESHOLDS + first_flagged
        found = np.bincount(cells, minlength=len(halves) * _THRESHOLDS).reshape(-1, _THRESHOLDS).cumsum(1)
        return found / found[:, -1:]


def _midpoints(curve: np.ndarray) -> np.ndarray:
    return (curve[:, 1:] + curve[:, :-1]) / 2
