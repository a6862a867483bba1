"""The fixed profile of a day or week, which alarms that were saved in format 2 have in place of an expectation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.signal.smoothing import centred_mean

_WIDTHS_IN_A_PERIOD, _WIDEST = 84, 64  # two hours of a week


@dataclass(frozen=True)
class Profiles:
    medians: np.ndarray
    """(channels, period). NaN at a time that training never saw, and throughout a channel that ignores the calendar."""


class FixedSeason(SizedTerm[Profiles]):
    state_type = Profiles

    def __init__(self, given: Parameters, step: float | None) -> None:
        self.given, self.step, self.period = given, step, given.period
        self.width = int(np.clip(self.period // _WIDTHS_IN_A_PERIOD, 1, _WIDEST))

    def fit(self, train: Block) -> Profiles:
        raise AssertionError("A new fit has an expectation instead.")

    floor = fit  # type: ignore[assignment]

    def score(self, state: Profiles, block: Block) -> Iterator[np.ndarray]:
        if block.times is not None and self.step:
            steps = np.floor(block.times / self.step + 0.25).astype(int)
        else:
            steps = np.arange(len(block)) - (block.train_start or 0)
        placed = block.times is not None or block.train_start is not None
        for x, profile in zip(block.each_channel(), state.medians, strict=True):
            departure = pd.Series(x - profile[steps % self.period])
            level = departure.rolling(self.period, min_periods=self.period // 2).median()
            yield np.nan_to_num(np.abs(centred_mean((departure - level).to_numpy(), self.width))) * placed

    def reach(self, state: Profiles) -> Reach:
        return Reach(self.period + self.width, self.width // 2 + 1)
