"""Spikes that are too many to be rare, and so match each other in any window and sit below any percentile."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.ensemble.term import SpanTerm
from tab_ncl.signal.residuals import SIDE, fit_neighbours, from_median, from_neighbours
from tab_ncl.signal.scaling import ramp

_FEWEST_ROWS, _SAMPLE = 256, 20_000
_CALM = 0.75  # the quantile of the misses that spikes leave alone
_SMOOTH = 0.1  # a series whose misses are a smaller share of its deviation has no spikes that matter
_UNIT_SLACK = 0.05  # the share of the usual limit that is added to the calm miss


@dataclass(frozen=True)
class Spikiness:
    taps: np.ndarray
    unit: float
    confidence: float
    """From 0 to 1: how clearly the series is a calm one with spikes scattered over it."""


class Spikes(SpanTerm[list[Spikiness]]):
    """Silent on any other kind of series."""

    state_type = list[Spikiness]

    def fit(self, train: Block) -> list[Spikiness]:
        return [self._learn(x) for x in train.each_channel()]

    def score(self, state: list[Spikiness], block: Block) -> Iterator[np.ndarray]:
        for known, x in zip(state, block.each_channel(), strict=True):
            yield known.confidence * np.log1p(_misses(x, known.taps) / known.unit) if known.confidence else 0 * x

    def over_span(self, train: Block, span: Block) -> Iterator[np.ndarray]:
        return self.score(self.fit(span), span)

    def reach(self, state: list[Spikiness]) -> Reach:
        return Reach(SIDE, SIDE)

    def _learn(self, x: np.ndarray) -> Spikiness:
        given, silent = self.given, Spikiness(np.empty(0), 1.0, 0.0)
        if len(x) < _FEWEST_ROWS or from_median(x[:_SAMPLE]).std() <= _SMOOTH * x[:_SAMPLE].std():
            return silent
        taps = fit_neighbours(x)
        misses = _misses(x, taps)
        calm, high = np.quantile(misses, [_CALM, given.usual_miss])
        spiked = misses > given.spike_size * calm
        gaps = np.diff(np.flatnonzero(spiked[1:] & ~spiked[:-1]))
        # In a channel that mostly stands still, every move would be a spike.
        if calm < given.smallest_miss**3 or len(gaps) < given.fewest_spikes:
            return silent
        confidence = min(
            ramp(high / calm, *given.spike_height),
            max(ramp(misses.max() / high, *given.spike_excess), ramp(misses.std() / x.std(), *given.spike_weight)),
            ramp(spiked.mean(), *given.spike_share),
            ramp(abs(gaps.std() / gaps.mean() - 1), *given.spike_scatter),  # heartbeats vary less, and bursts more
        )
        return Spikiness(taps, calm + _UNIT_SLACK * high, confidence)


def _misses(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return np.minimum(from_neighbours(x, taps), from_median(x))
