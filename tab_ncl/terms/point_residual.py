"""Single points that are further from their neighbours than nearly all others are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.period import period_of
from tab_ncl.terms.residuals import CYCLES, LOCAL_LEVEL, SIDE, fit_neighbours, from_cycles, from_surroundings

_SHORTEST_PERIOD, _STEADY = 8, 0.4
_BESIDE_CYCLES = 0.25
_SMALLEST_MISS = 1e-3  # in training deviations


@dataclass(frozen=True)
class Predictor:
    taps: np.ndarray
    period: int
    """0 if the cycles are too unsteady to predict from."""
    limits: np.ndarray
    """About the 99th percentile of each kind of miss."""


@dataclass(frozen=True)
class Predictors:
    channels: list[Predictor]


class PointResidual(Term[Predictors]):
    """The logarithm of how many times a miss exceeds its limit. Unless `live`, the limit is the scored span's."""

    state_type = Predictors

    def __init__(self, live: bool) -> None:
        self.live = live

    def fit(self, train: Block) -> Predictors:
        return Predictors([self._learn(train.channel(index))[0] for index in range(train.channels * self.live)])

    def score(self, state: Predictors, block: Block) -> Iterator[np.ndarray]:
        for index, x in enumerate(map(block.channel, range(block.channels))):
            if self.live:
                predictor = state.channels[index]
                misses = self._misses(x, predictor.taps, predictor.period)
            else:
                predictor, misses = self._learn(x)
            excess = [np.log(np.maximum(each / limit, 1)) for each, limit in zip(misses, predictor.limits, strict=True)]
            yield excess[1] + _BESIDE_CYCLES * excess[0] if predictor.period else excess[0] / 2

    def reach(self, state: Predictors) -> Reach | None:
        if not self.live:
            return None
        return Reach(CYCLES * max(each.period for each in state.channels) + LOCAL_LEVEL + SIDE, LOCAL_LEVEL // 2 + 1)

    def _learn(self, x: np.ndarray) -> tuple[Predictor, list[np.ndarray]]:
        period, steadiness = period_of(x)
        period *= period >= _SHORTEST_PERIOD and steadiness > _STEADY and (CYCLES + 2) * period * self.live <= len(x)
        taps = fit_neighbours(x)
        misses = self._misses(x, taps, period)
        limits = [np.quantile(each, 0.99) + 0.02 * each.std() + _SMALLEST_MISS for each in misses]
        return Predictor(taps, period, np.array(limits)), misses

    def _misses(self, x: np.ndarray, taps: np.ndarray, period: int) -> list[np.ndarray]:
        near = from_surroundings(x, taps)
        return [near, from_cycles(x, period, causal=self.live)] if period else [near]
