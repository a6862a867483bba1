"""How far a value is from the middle of a channel whose level holds still. It needs no neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.scaling import resolution, wanders
from tab_ncl.terms.sized import SizedTerm


@dataclass(frozen=True)
class Levels:
    medians: np.ndarray
    """NaN for a channel that wanders."""
    resolutions: np.ndarray


class ValueRange(SizedTerm[Levels]):
    state_type = Levels

    def fit(self, train: Block) -> Levels:
        learnt = [
            (np.nan if wanders(x) else np.median(x), resolution(x)) for x in map(train.channel, range(train.channels))
        ]
        return Levels(*np.array(learnt).T.copy())

    def score(self, state: Levels, block: Block) -> Iterator[np.ndarray]:
        return (np.nan_to_num(np.abs(block.channel(index) - median)) for index, median in enumerate(state.medians))

    def floor(self, state: Levels, channel: int) -> float:
        return state.resolutions[channel]

    def reach(self, state: Levels) -> Reach:
        return Reach(0, 0)
