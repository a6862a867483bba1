"""Single rows that are further from their neighbours than nearly all others are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.ensemble.term import SpanTerm
from tab_ncl.signal.periods import period_of
from tab_ncl.signal.residuals import CYCLES, LOCAL_LEVEL, SIDE, fit_neighbours, from_cycles, from_surroundings


@dataclass(frozen=True)
class Predictor:
    taps: np.ndarray
    period: int
    """0 if the cycles are too unsteady to predict from."""
    limits: np.ndarray
    """The usual size, at most, of each kind of miss."""


class Points(SpanTerm[list[Predictor]]):
    """The logarithm of how many times a miss exceeds its limit."""

    state_type = list[Predictor]

    def fit(self, train: Block) -> list[Predictor]:
        return [self._learn(x, causal=True)[0] for x in train.each_channel()]

    def score(self, state: list[Predictor], block: Block) -> Iterator[np.ndarray]:
        for known, x in zip(state, block.each_channel(), strict=True):
            yield self._excess(known, _misses(x, known.taps, known.period, causal=True))

    def over_span(self, train: Block, span: Block) -> Iterator[np.ndarray]:
        for x in span.each_channel():
            # A long series has thousands of rows beyond any percentile, so the very few highest count again.
            excess, rank = self._excess(*self._learn(x, causal=False)), -min(self.given.rarest_points, len(x))
            yield excess + self.given.rare_bonus * np.maximum(excess - np.partition(excess, rank)[rank], 0)

    def reach(self, state: list[Predictor]) -> Reach:
        return Reach(CYCLES * max(each.period for each in state) + LOCAL_LEVEL + SIDE, LOCAL_LEVEL // 2 + 1)

    def _learn(self, x: np.ndarray, causal: bool) -> tuple[Predictor, list[np.ndarray]]:
        given, (period, steadiness), taps = self.given, period_of(x), fit_neighbours(x)
        enough_cycles = not causal or (CYCLES + 2) * period <= len(x)
        period *= period >= given.shortest_period and steadiness > given.steady_period and enough_cycles
        misses = _misses(x, taps, period, causal)
        limits = [np.quantile(each, given.usual_miss) + given.miss_slack * each.std() for each in misses]
        return Predictor(taps, period, np.array(limits) + given.smallest_miss), misses

    def _excess(self, known: Predictor, misses: list[np.ndarray]) -> np.ndarray:
        near, *cyclic = (np.log(np.maximum(each / limit, 1)) for each, limit in zip(misses, known.limits, strict=True))
        return cyclic[0] + self.given.beside_cycles * near if cyclic else self.given.without_cycles * near


def _misses(x: np.ndarray, taps: np.ndarray, period: int, causal: bool) -> list[np.ndarray]:
    near = from_surroundings(x, taps)
    return [near, from_cycles(x, period, causal)] if period else [near]
