"""A 0/1 channel that is on for longer or shorter, or flips more or less often, than it ever did in training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach

_LENGTHS = (16, 64, 256)


@dataclass(frozen=True)
class Habits:
    off: np.ndarray
    """(channels,): each one's commonest value."""
    ranges: np.ndarray
    """(channels, measures, 2): the lowest and highest of each measure."""


class Switches(Term[Habits]):
    state_type = Habits

    def fit(self, train: Block) -> Habits:
        off, ranges = [], []
        for x in map(train.channel, range(train.channels)):
            off.append(np.sort(x)[len(x) // 2])
            ranges.append([(each.min(), each.max()) if len(each) else (0, 1) for _, each in _measures(x, off[-1])])
        return Habits(np.array(off), np.array(ranges))

    def score(self, state: Habits, block: Block) -> Iterator[np.ndarray]:
        for index, (off, ranges) in enumerate(zip(state.off, state.ranges, strict=True)):
            total = np.zeros(len(block))
            for (length, measure), (low, high) in zip(_measures(block.channel(index), off), ranges, strict=True):
                beyond = np.maximum(np.maximum(measure - high, low - measure), 0) / (high - low + 0.25)
                total[length // 2 :][: len(beyond)] += beyond
            yield total

    def reach(self, state: Habits) -> Reach:
        return Reach(_LENGTHS[-1] // 2 + 1, _LENGTHS[-1] // 2 + 1)


def _measures(x: np.ndarray, off: float) -> Iterator[tuple[int, np.ndarray]]:
    """For each whole window: the share of its rows that are on, and the share at which the channel flips."""
    on = x != off
    for marks in (on[1:], on[1:] != on[:-1]):
        totals = np.append(0, marks.cumsum())
        for length in _LENGTHS:
            yield length, (totals[length:] - totals[:-length]) / length
