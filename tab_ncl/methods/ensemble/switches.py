"""A 0/1 channel that is on for longer or shorter, or flips more or less often, than it ever did in training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.detectors.terms import Term
from tab_ncl.methods.ensemble.parameters import Parameters


@dataclass(frozen=True)
class Duty:
    off: np.ndarray
    """(channels,): each one's commonest value."""
    ranges: np.ndarray
    """(channels, measures, 2): the lowest and highest of each measure."""


class Switches(Term[Duty]):
    state_type = Duty

    def __init__(self, given: Parameters) -> None:
        self.lengths, self.slack = given.switch_lengths, given.switch_slack

    def fit(self, train: Block) -> Duty:
        off, ranges = [], []
        for x in train.each_channel():
            off.append(np.sort(x)[len(x) // 2])
            ranges.append([(each.min(), each.max()) if len(each) else (0, 1) for _, each in self._measures(x, off[-1])])
        return Duty(np.array(off), np.array(ranges))

    def score(self, state: Duty, block: Block) -> Iterator[np.ndarray]:
        for x, off, ranges in zip(block.each_channel(), state.off, state.ranges, strict=True):
            total = np.zeros(len(block))
            for (length, measure), (low, high) in zip(self._measures(x, off), ranges, strict=True):
                beyond = np.maximum(np.maximum(measure - high, low - measure), 0) / (high - low + self.slack)
                total[length // 2 :][: len(beyond)] += beyond
            yield total

    def reach(self, state: Duty) -> Reach:
        return Reach(self.lengths[-1] // 2 + 1, self.lengths[-1] // 2 + 1)

    def _measures(self, x: np.ndarray, off: float) -> Iterator[tuple[int, np.ndarray]]:
        """For each whole window: the share of its rows that are on, and the share at which the channel flips."""
        on = x != off
        for marks in (on[1:], on[1:] != on[:-1]):
            totals = np.append(0, marks.cumsum())
            for length in self.lengths:
                yield length, (totals[length:] - totals[:-length]) / length
