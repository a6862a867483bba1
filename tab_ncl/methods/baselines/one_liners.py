"""The paper's one-line baselines, and random scores."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.block import Block, Explanation, Reach, mean_over_channels


class _OneLiner(Detector):
    reach: Reach

    @abstractmethod
    def _channel(self, x: np.ndarray) -> np.ndarray: ...

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        channels = (self.standardiser.channel(values, index) for index in range(values.shape[1]))
        return mean_over_channels(map(self._channel, channels), by_channel)

    def score_reach(self) -> Reach | None:
        # A channel that was constant in training is measured by all its later departures.
        return self.reach if self.state["deviation"].all() else None

    def _held_out_scores(self, train: np.ndarray) -> np.ndarray:
        return np.empty(0)  # nothing is learnt, so the training part scores as new data does


def _error_of_neighbours(x: np.ndarray, offsets: tuple[int, ...]) -> np.ndarray:
    positions = np.arange(len(x))
    return np.mean([x - x.take(positions + offset, mode="clip") for offset in offsets], axis=0) ** 2


class Last1(_OneLiner):
    reach = Reach(1, 0)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return _error_of_neighbours(x, (-1,))


class Last3(_OneLiner):
    reach = Reach(3, 0)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return _error_of_neighbours(x, (-3, -2, -1))


class Centered5(_OneLiner):
    reach = Reach(2, 2)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return _error_of_neighbours(x, (-2, -1, 1, 2))


class Var100(_OneLiner):
    window, reach = 100, Reach(50, 49)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return pd.Series(x).rolling(self.window, center=True, min_periods=1).var(ddof=0).to_numpy()


class Var10(Var100):
    window, reach = 10, Reach(5, 4)


class Var1000(Var100):
    window, reach = 1000, Reach(500, 499)


class Random(Detector):
    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        return self._score_block(Block(values, self.standardiser), None)

    def _score_block(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        return np.random.Generator(np.random.PCG64(self.seed).advance(block.position)).random(len(block))

    def score_reach(self) -> Reach:
        return Reach(0, 0)
