"""Spikes that are too many to be rare, and so match each other in any window and sit below any percentile."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.ensemble.term import SpanTerm
from tab_ncl.signal.residuals import SIDE, fit_neighbours, from_median, from_neighbours
from tab_ncl.signal.scaling import ramp

_STRETCH = 128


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
        silent = Spikiness(np.empty(0), 1.0, 0.0)
        if len(x) < 2 * _STRETCH or from_median(x[:20_000]).std() <= 0.05 * x[:20_000].std():
            return silent
        taps = fit_neighbours(x)
        misses = _misses(x, taps)
        calm, high = np.quantile(misses, [0.75, 0.99])
        if calm < 1e-9:  # a channel that mostly stands still, whose every move would be a spike
            return silent
        spiked = misses > 4 * calm
        share, size = spiked.mean(), misses.std() / x.std()
        counts = spiked[: len(x) // _STRETCH * _STRETCH].reshape(-1, _STRETCH).sum(1)
        gaps = np.diff(np.flatnonzero(spiked[1:] & ~spiked[:-1]))
        signs = [
            ramp(high / calm, 5, 8),  # far out of the noise
            ramp(share, 0.005, 0.015),  # many
            ramp(size, 0.05, 0.12),  # a real part of the series' variation
            max(ramp(misses.max() / high, 2.1, 1.6), ramp(size, 0.5, 0.7)),  # none dwarfs the rest
            ramp(counts.std() / np.sqrt(counts.mean() + 1e-9), 3, 2),  # not in bursts
            ramp(_regularity(gaps), 0.55, 0.4),  # and not in a rhythm, as heartbeats are
        ]
        return Spikiness(taps, calm + 0.05 * high, ramp(float(np.prod(signs)), 0.5, 0.8))


def _misses(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return np.minimum(from_neighbours(x, taps), from_median(x))


def _regularity(gaps: np.ndarray) -> float:
    """The share of the time that is spent in gaps of about the typical length."""
    if not len(gaps):
        return 1.0
    ordered = np.sort(gaps)
    typical = ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
    return float(gaps[np.abs(gaps - typical) <= 0.2 * typical].sum() / gaps.sum())
