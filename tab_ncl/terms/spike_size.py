"""How far a single row is from its neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.residuals import fit_neighbours, from_surroundings
from tab_ncl.terms.scaling import resolution
from tab_ncl.terms.sized import SizedTerm

_SIDE = 4


@dataclass(frozen=True)
class Filters:
    taps: list[np.ndarray]
    resolutions: np.ndarray


class SpikeSize(SizedTerm[Filters]):
    state_type = Filters

    def fit(self, train: Block) -> Filters:
        learnt = [(fit_neighbours(x, _SIDE), resolution(x)) for x in map(train.channel, range(train.channels))]
        return Filters([taps for taps, _ in learnt], np.array([size for _, size in learnt]))

    def score(self, state: Filters, block: Block) -> Iterator[np.ndarray]:
        for index, taps in enumerate(state.taps):
            x = block.channel(index)
            sizes, steps = from_surroundings(x, taps), np.abs(np.diff(x))
            # With one side missing, a row can only be judged to within an ordinary step.
            for rows, nearby in ((slice(_SIDE), slice(2 * _SIDE)), (slice(-_SIDE, None), slice(-2 * _SIDE, None))):
                sizes[rows] = np.maximum(sizes[rows] - 2 * np.median(steps[nearby]), 0) if len(x) > _SIDE else 0
            yield sizes

    def floor(self, state: Filters, channel: int) -> float:
        return state.resolutions[channel]

    def reach(self, state: Filters) -> Reach:
        return Reach(2 * _SIDE, _SIDE)
