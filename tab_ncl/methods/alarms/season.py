"""How far a channel is from what it usually does at that time of the day or week."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.signal.levels import resolution
from tab_ncl.signal.smoothing import centred_mean

FEWEST_CYCLES = 3
_EXPLAINED = 0.3


@dataclass(frozen=True)
class Profiles:
    medians: np.ndarray
    """(channels, period). NaN at a time that training never saw, and throughout a channel that ignores the calendar."""
    resolutions: np.ndarray
    training_rows: int


class Season(SizedTerm[Profiles]):
    state_type = Profiles

    def __init__(self, given: Parameters, step: float | None) -> None:
        self.given, self.step, self.period = given, step, given.period
        self.width = int(np.clip(self.period // 84, 1, 64))

    def _phases(self, block: Block) -> np.ndarray | None:
        if block.times is not None and self.step:
            return np.floor(block.times / self.step + 0.25).astype(int) % self.period
        return None if block.train_start is None else (np.arange(len(block)) - block.train_start) % self.period

    def fit(self, train: Block) -> Profiles:
        phases, medians, resolutions = self._phases(train), [], []
        for x in map(train.channel, range(train.channels)):
            level = pd.Series(x).rolling(self.period, center=True).median().ffill().bfill().fillna(0)
            by_phase = (x - level).groupby(phases)
            profile = (
                by_phase.median().where(by_phase.size() >= FEWEST_CYCLES - 1).reindex(range(self.period)).to_numpy()
            )
            # A profile of few cycles fits some noise, so it must explain more.
            needed = _EXPLAINED + (1 - _EXPLAINED) * min(self.period / len(x), 1)
            explains = np.abs(x - level - profile[phases]).mean() < (1 - needed) ** 0.5 * np.abs(x - level).mean()
            medians.append(profile if explains else profile * np.nan)
            resolutions.append(resolution(x))
        return Profiles(np.array(medians), np.array(resolutions), len(train))

    def score(self, state: Profiles, block: Block) -> Iterator[np.ndarray]:
        phases = self._phases(block)
        for index, profile in enumerate(state.medians):
            if phases is None or np.isnan(profile).all():
                yield np.zeros(len(block))
                continue
            departure = pd.Series(block.channel(index) - profile[phases])
            sizes = self._beside_the_level(departure)
            if block.train_start == 0 and len(block) >= state.training_rows:
                # Within the training part the level may also come from later rows, so a lasting step is no long event.
                later = self._beside_the_level(departure[state.training_rows - 1 :: -1])[::-1]
                sizes[: len(later)] = np.fmin(sizes[: len(later)], later)
            yield np.nan_to_num(sizes)

    def _beside_the_level(self, departure: pd.Series) -> np.ndarray:
        level = departure.rolling(self.period, min_periods=self.period // 2).median()
        return np.abs(centred_mean((departure - level).to_numpy(), self.width))

    def normal_sizes(self, state: Profiles, train: Block) -> Iterator[np.ndarray]:
        # Each training row helped to make its own median.
        return (sizes * (1 + 1.5 * self.period / len(train)) for sizes in self.score(state, train))

    def floor(self, state: Profiles, channel: int) -> float:
        return max(state.resolutions[channel], 0.02)

    def reach(self, state: Profiles) -> Reach:
        return Reach(self.period + self.width, self.width // 2 + 1)
