"""The terms that judge one row at a time: a spike, a value out of range, and a standstill."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.signal.levels import resolution, wanders
from tab_ncl.signal.residuals import fit_neighbours, from_surroundings


@dataclass(frozen=True)
class Filters:
    taps: list[np.ndarray]
    resolutions: np.ndarray


class Spike(SizedTerm[Filters]):
    """How far a row is from its neighbours."""

    state_type = Filters

    @property
    def neighbours(self) -> int:
        return self.given.spike_side

    def fit(self, train: Block) -> Filters:
        taps = [fit_neighbours(x, self.given.spike_side) for x in train.each_channel()]
        return Filters(taps, np.array([resolution(x) for x in train.each_channel()]))

    def score(self, state: Filters, block: Block) -> Iterator[np.ndarray]:
        side = self.given.spike_side
        for x, taps in zip(block.each_channel(), state.taps, strict=True):
            sizes, steps = from_surroundings(x, taps), np.abs(np.diff(x))
            for rows, nearby in ((slice(side), slice(2 * side)), (slice(-side, None), slice(-2 * side, None))):
                ordinary = self.given.ordinary_steps * np.median(steps[nearby]) if len(x) > side else np.inf
                sizes[rows] = np.maximum(sizes[rows] - ordinary, 0)
            yield sizes

    def floor(self, state: Filters, channel: int) -> float:
        return state.resolutions[channel]

    def reach(self, state: Filters) -> Reach:
        return Reach(2 * self.given.spike_side, self.given.spike_side)


@dataclass(frozen=True)
class Levels:
    medians: np.ndarray
    """NaN for a channel that wanders."""
    resolutions: np.ndarray


class Range(SizedTerm[Levels]):
    """How far a value is from the middle of a channel whose level holds still. It needs no neighbours."""

    state_type = Levels

    def fit(self, train: Block) -> Levels:
        learnt = [(np.nan if wanders(x) else np.median(x), resolution(x)) for x in train.each_channel()]
        return Levels(*np.array(learnt).T.copy())

    def score(self, state: Levels, block: Block) -> Iterator[np.ndarray]:
        return (np.nan_to_num(np.abs(block.channel(index) - median)) for index, median in enumerate(state.medians))

    def floor(self, state: Levels, channel: int) -> float:
        return state.resolutions[channel]

    def reach(self, state: Levels) -> Reach:
        return Reach(0, 0)


@dataclass(frozen=True)
class Movement:
    moves: np.ndarray
    """Whether each channel changes often enough for a standstill to mean anything."""


class Flat(SizedTerm[Movement]):
    """For how many rows a channel has not moved at all."""

    state_type = Movement

    @property
    def neighbours(self) -> int:
        return 1  # the row before a gap starts a run

    def fit(self, train: Block) -> Movement:
        changes = np.array([np.count_nonzero(np.diff(x)) for x in train.each_channel()])
        at_rest = np.array([np.mean(x == np.median(x)) for x in train.each_channel()])
        return Movement((changes >= self.given.fewest_changes) & (at_rest < self.given.resting))

    def score(self, state: Movement, block: Block) -> Iterator[np.ndarray]:
        for x, moves in zip(block.each_channel(), state.moves, strict=True):
            starts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
            lengths = np.diff(starts, append=len(x))
            seen = np.arange(len(x)) - np.repeat(starts, lengths) + 1 + self.given.run_ahead
            yield np.minimum(np.minimum(np.repeat(lengths, lengths), seen), self.given.longest_run) * float(moves)

    def floor(self, state: Movement, channel: int) -> float:
        return self.given.harmless_run

    def reach(self, state: Movement) -> Reach:
        return Reach(self.given.longest_run, self.given.run_ahead)
