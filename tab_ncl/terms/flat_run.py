"""For how many rows a channel has not moved at all."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.sized import SizedTerm

_AHEAD, _LONGEST, _HARMLESS = 32, 500, 5


@dataclass(frozen=True)
class Movement:
    moves: np.ndarray
    """Whether each channel changes often enough for a standstill to mean anything."""


def _runs(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
    return starts, np.diff(starts, append=len(x))


class FlatRun(SizedTerm[Movement]):
    state_type = Movement

    def fit(self, train: Block) -> Movement:
        return Movement(np.array([len(_runs(train.channel(index))[0]) > 12 for index in range(train.channels)]))

    def score(self, state: Movement, block: Block) -> Iterator[np.ndarray]:
        for index, moves in enumerate(state.moves):
            starts, lengths = _runs(block.channel(index))
            seen = np.arange(len(block)) - np.repeat(starts, lengths) + 1 + _AHEAD
            yield np.minimum(np.minimum(np.repeat(lengths, lengths), seen), _LONGEST) * float(moves)

    def floor(self, state: Movement, channel: int) -> float:
        return _HARMLESS

    def reach(self, state: Movement) -> Reach:
        return Reach(_LONGEST, _AHEAD)
