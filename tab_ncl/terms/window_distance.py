"""What the terms that compare windows at many lengths share: their references, and one scale for all lengths."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.neighbours import Reference, described, onto_rows, sampled_ends, scored_ends, stride_of
from tab_ncl.terms.scaling import drifts, root_baseline, root_z_scores

_FITS_IN_TRAINING, _FITS_IN_SPAN = 2.5, 8
_BASELINE_ROWS = 20_000


@dataclass(frozen=True)
class Space:
    """A linear map of descriptions, in which distance is Euclidean."""

    centre: Tensor
    projection: Tensor
    """Empty to leave the descriptions as they are."""

    def __call__(self, descriptions: Tensor) -> Tensor:
        centred = descriptions - self.centre
        return (centred @ self.projection if len(self.projection) else centred).float()


@dataclass(frozen=True)
class AtLength:
    space: Space
    reference: Reference
    baseline: np.ndarray


@dataclass(frozen=True)
class Channel:
    keep_level: bool
    lengths: list[AtLength]
    """For live scoring."""
    train: np.ndarray
    """For scoring over the span, which is described together with it."""


@dataclass(frozen=True)
class Windows:
    channels: list[Channel]


class WindowDistance(Term[Windows]):
    """The highest, over some window lengths, of the z-scored distance to the nearest other windows.

    If `live`, those are training windows. Otherwise the scored span is a second reference, and sets the scale.
    """

    state_type = Windows

    def __init__(self, lengths: Sequence[int], size: int, live: bool) -> None:
        self.lengths, self.size, self.live = lengths, size, live

    @abstractmethod
    def describe(self, windows: Tensor, keep_level: bool) -> Tensor:
        """Descriptions (B, width)."""

    def space_of(self, descriptions: Tensor) -> Space:
        return Space(descriptions.mean(0), torch.empty(0))

    def lengths_for(self, x: np.ndarray) -> Sequence[int]:
        return self.lengths

    def series(self, block: Block) -> Iterator[np.ndarray]:
        return map(block.channel, range(block.channels))

    def distances(self, span: np.ndarray | None, training: np.ndarray | None) -> list[np.ndarray]:
        """The distances that count, from the sorted best matches (B, groups) in each reference that there is."""
        return [each[:, :count].mean(1) for each, count in ((span, 3), (training, 1)) if each is not None]

    def fit(self, train: Block) -> Windows:
        channels = []
        for x in self.series(train):
            keep_level = x.ndim > 1 or not drifts(x)
            fitting = (
                [length for length in self.lengths_for(x) if _FITS_IN_TRAINING * length <= len(x)] if self.live else []
            )
            kept = x[: 0 if self.live else None].astype(np.float32)
            channels.append(Channel(keep_level, [self._remember(x, length, keep_level) for length in fitting], kept))
        return Windows(channels)

    def score(self, state: Windows, block: Block) -> Iterator[np.ndarray]:
        for channel, x in zip(state.channels, self.series(block), strict=True):
            by_length = (self._live if self.live else self._over_span)(channel, x, block.train_start)
            highest = next(by_length, np.zeros(len(x)))
            for scores in by_length:
                np.maximum(highest, scores, out=highest)
            yield highest

    def reach(self, state: Windows) -> Reach | None:
        lengths = [each.reference.length for channel in state.channels for each in channel.lengths]
        furthest = max((length + 2 * stride_of(length) for length in lengths), default=0)
        return Reach(furthest, furthest, math.lcm(*map(stride_of, lengths))) if self.live else None

    def _described(self, x: np.ndarray, length: int, ends: np.ndarray, keep_level: bool) -> Tensor:
        return described(x, length, ends, lambda windows: self.describe(windows, keep_level))

    def _remember(self, x: np.ndarray, length: int, keep_level: bool) -> AtLength:
        ends = sampled_ends(len(x), length, self.size)
        descriptions = self._described(x, length, ends, keep_level)
        space = self.space_of(descriptions)
        remembered = AtLength(space, Reference(space(descriptions), ends, length), np.empty(0))
        own = self._to_training(remembered, x[-_BASELINE_ROWS:], min(_BASELINE_ROWS - len(x), 0), keep_level)
        return replace(remembered, baseline=np.array([root_baseline(each) for each in own]))

    def _to_training(
        self, remembered: AtLength, x: np.ndarray, train_start: int | None, keep_level: bool
    ) -> list[np.ndarray]:
        length = remembered.reference.length
        ends = scored_ends(len(x), length)
        queries = remembered.space(self._described(x, length, ends, keep_level))
        found = remembered.reference.nearest(queries, None if train_start is None else ends - train_start)
        return [onto_rows(each, length, len(x)) for each in self.distances(None, found)]

    def _live(self, channel: Channel, x: np.ndarray, train_start: int | None) -> Iterator[np.ndarray]:
        for remembered in channel.lengths:
            if remembered.reference.length <= len(x):
                found = self._to_training(remembered, x, train_start, channel.keep_level)
                yield np.mean(list(map(root_z_scores, found, remembered.baseline)), 0)

    def _over_span(self, channel: Channel, x: np.ndarray, train_start: int | None) -> Iterator[np.ndarray]:
        train = channel.train.astype(np.float64)
        for length in self.lengths_for(x) if np.ptp(x, axis=0).any() else ():
            in_training = _FITS_IN_TRAINING * length <= len(train)
            if _FITS_IN_TRAINING * length > len(x) or not (in_training or _FITS_IN_SPAN * length <= len(x)):
                continue
            ends, sample = scored_ends(len(x), length), sampled_ends(len(x), length, self.size)
            descriptions = self._described(x, length, sample, True)
            space = self.space_of(descriptions)
            queries, training = space(self._described(x, length, ends, True)), None
            if in_training and self.uses_training(train_start):
                own = sampled_ends(len(train), length, self.size)
                reference = Reference(space(self._described(train, length, own, True)), own, length)
                training = reference.nearest(queries, None if train_start is None else ends - train_start)
            found = self.distances(Reference(space(descriptions), sample, length).nearest(queries, ends), training)
            yield np.mean([root_z_scores(onto_rows(each, length, len(x))) for each in found], 0)

    def uses_training(self, train_start: int | None) -> bool:
        """Whether the training part is a reference beside the span."""
        return True
