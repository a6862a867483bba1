"""From flagged points to the intervals that a person would look at."""

from dataclasses import dataclass

import numpy as np

from tab_ncl.metrics.events import runs

_JOINED_GAP = 10
_LEADING_CHANNELS = 3


@dataclass(frozen=True)
class Interval:
    first: int
    last: int
    peak: float
    channels: list[int]
    """Those that scored at least half as high as the highest, highest first."""


def top_intervals(scores: np.ndarray, flags: np.ndarray, by_channel: np.ndarray, count: int) -> list[Interval]:
    """Runs of flagged points, with near ones joined, by their peak."""
    starts, ends = runs(flags)
    if not len(starts):
        return []
    apart = starts[1:] - ends[:-1] > _JOINED_GAP
    starts, ends = starts[np.append(True, apart)], ends[np.append(apart, True)]
    peaks = np.array([scores[start:end].max() for start, end in zip(starts, ends, strict=True)])
    intervals = []
    for index in np.argsort(-peaks, kind="stable")[:count]:
        own = by_channel[starts[index] : ends[index]].max(0)
        leading = [int(channel) for channel in np.argsort(-own)[:_LEADING_CHANNELS] if own[channel] > own.max() / 2]
        intervals.append(Interval(int(starts[index]), int(ends[index]) - 1, float(peaks[index]), leading))
    return intervals
