"""Spikes that are too many to be rare, and so match each other in any window and sit below any percentile."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.residuals import SIDE, fit_neighbours, from_median, from_neighbours

_STRETCH = 128


@dataclass(frozen=True)
class Spikes:
    taps: np.ndarray
    unit: float
    confidence: float
    """From 0 to 1: how clearly the series is a calm one with spikes scattered over it."""


@dataclass(frozen=True)
class SpikyChannels:
    channels: list[Spikes]


class DenseSpikes(Term[SpikyChannels]):
    """Silent on any other kind of series. Unless `live`, the scored span decides which kind this is."""

    state_type = SpikyChannels

    def __init__(self, live: bool) -> None:
        self.live = live

    def fit(self, train: Block) -> SpikyChannels:
        return SpikyChannels([_learn(train.channel(index)) for index in range(train.channels * self.live)])

    def score(self, state: SpikyChannels, block: Block) -> Iterator[np.ndarray]:
        for index, x in enumerate(map(block.channel, range(block.channels))):
            spikes = state.channels[index] if self.live else _learn(x)
            yield spikes.confidence * np.log1p(_misses(x, spikes.taps) / spikes.unit) if spikes.confidence else 0 * x

    def reach(self, state: SpikyChannels) -> Reach | None:
        return Reach(SIDE, SIDE) if self.live else None


def _misses(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return np.minimum(from_neighbours(x, taps), from_median(x))


def _between(value: float, none: float, full: float) -> float:
    return float(np.clip((value - none) / (full - none), 0, 1))


def _learn(x: np.ndarray) -> Spikes:
    silent = Spikes(np.empty(0), 1.0, 0.0)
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
        _between(high / calm, 5, 8),  # far out of the noise
        _between(share, 0.005, 0.015),  # many
        _between(size, 0.05, 0.12),  # a real part of the series' variation
        max(_between(misses.max() / high, 2.1, 1.6), _between(size, 0.5, 0.7)),  # none dwarfs the rest
        _between(counts.std() / np.sqrt(counts.mean() + 1e-9), 3, 2),  # not in bursts
        _between(_regularity(gaps), 0.55, 0.4),  # and not in a rhythm, as heartbeats are
    ]
    return Spikes(taps, calm + 0.05 * high, _between(np.prod(signs), 0.5, 0.8))  # type: ignore[arg-type]


def _regularity(gaps: np.ndarray) -> float:
    """The share of the time that is spent in gaps of about the typical length."""
    if not len(gaps):
        return 1.0
    ordered = np.sort(gaps)
    typical = ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]
    return float(gaps[np.abs(gaps - typical) <= 0.2 * typical].sum() / gaps.sum())
