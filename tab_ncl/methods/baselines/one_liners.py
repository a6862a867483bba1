"""The paper's one-line baselines, and random scores."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.state import Arrays


class _OneLiner(Method[Arrays]):
    """A method that learns nothing, and scores each channel by one formula. `looks` is that formula's reach."""

    overfits = False  # nothing is learnt, so the training part scores as new data does
    looks: Reach

    @abstractmethod
    def _channel(self, x: np.ndarray) -> np.ndarray:
        """Return the scores (T,) of one channel."""

    def fit(self, train: Rows) -> Arrays:
        return {"deviation": train.standardiser.deviation}

    def score(self, state: Arrays, rows: Rows, explain: bool) -> Scores:
        channels = rows.values.T if self.settings["units"] == "raw" else rows.each_channel(causal=False)
        return Scores.mean_of(map(self._channel, channels), explain)

    def reach(self, state: Arrays) -> Reach | None:
        # A channel that was constant in training is measured by all its later departures.
        return self.looks if state["deviation"].all() else None


def _error_of_neighbours(x: np.ndarray, offsets: tuple[int, ...]) -> np.ndarray:
    """Return each point's squared distance from the mean of the points at those `offsets` from it."""
    positions = np.arange(len(x))
    return np.mean([x - x.take(positions + offset, mode="clip") for offset in offsets], axis=0) ** 2


class Last1(_OneLiner):
    looks = Reach(1, 0)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return _error_of_neighbours(x, (-1,))


class Last3(_OneLiner):
    looks = Reach(3, 0)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return _error_of_neighbours(x, (-3, -2, -1))


class Centered5(_OneLiner):
    looks = Reach(2, 2)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return _error_of_neighbours(x, (-2, -1, 1, 2))


class Var100(_OneLiner):
    window = 100
    looks = Reach(50, 49)

    def _channel(self, x: np.ndarray) -> np.ndarray:
        return pd.Series(x).rolling(self.window, center=True, min_periods=1).var(ddof=0).to_numpy()


class Var10(Var100):
    window = 10
    looks = Reach(5, 4)


class Var1000(Var100):
    window = 1000
    looks = Reach(500, 499)


class Random(Method[Arrays]):
    def fit(self, train: Rows) -> Arrays:
        return {}

    def score(self, state: Arrays, rows: Rows, explain: bool) -> Scores:
        bits = np.random.PCG64(self.recipe.seed).advance(rows.position)  # so that a stream's pieces join up
        scores = np.random.Generator(bits).random(len(rows))
        return Scores(scores, np.zeros(rows.values.shape, np.float32) if explain else None)

    def reach(self, state: Arrays) -> Reach:
        return Reach(0, 0)
