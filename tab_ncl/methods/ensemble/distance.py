"""What the terms that compare windows at many lengths share: their references, and one scale for all lengths."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.term import SpanTerm
from tab_ncl.signal.levels import drifts
from tab_ncl.signal.neighbours import GROUPS, Reference, Space
from tab_ncl.signal.scaling import root_baseline, root_z_scores
from tab_ncl.signal.windows import described, onto_rows, scored_ends, stride_of


@dataclass(frozen=True)
class AtLength:
    reference: Reference
    baseline: np.ndarray


@dataclass(frozen=True)
class TrainingWindows:
    keep_level: bool
    lengths: list[AtLength]


class WindowDistance(SpanTerm[list[TrainingWindows]]):
    """The highest, over some window lengths, of the z-scored distance to the nearest other windows."""

    state_type = list[TrainingWindows]
    pools_references = False
    """Whether the span and the training part are searched as one, so that a span that holds the latter is enough."""

    def __init__(self, given: Parameters, lengths: Sequence[int], size: int) -> None:
        """Each reference has up to `size` windows."""
        self.given, self.lengths, self.size = given, lengths, size

    @abstractmethod
    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        """Descriptions (B, width)."""

    def space_of(self, descriptions: np.ndarray) -> Space:
        return descriptions.mean(0), np.empty(0)

    def lengths_for(self, x: np.ndarray) -> Sequence[int]:
        return self.lengths

    def series(self, block: Block) -> Iterator[np.ndarray]:
        return block.each_channel()

    def distances(self, span: np.ndarray | None, training: np.ndarray | None) -> list[np.ndarray]:
        """The distances that count, from the sorted best matches (B, groups) in each reference that there is."""
        counted = (span, self.given.closest_groups), (training, 1)
        return [each[:, :count].mean(1) for each, count in counted if each is not None]

    def fit(self, train: Block) -> list[TrainingWindows]:
        channels, rows = [], self.given.baseline_rows
        for x in self.series(train):
            keep_level, lengths = x.ndim > 1 or not drifts(x), []
            for length in (each for each in self.lengths_for(x) if self.given.fits_in_training * each <= len(x)):
                describe = partial(self.describe, keep_level=keep_level)
                reference = Reference.sampled(x, length, self.size, describe, self.space_of)
                own = self._to_training(reference, x[-rows:], min(rows - len(x), 0), keep_level)
                lengths.append(AtLength(reference, np.array([root_baseline(each) for each in own])))
            channels.append(TrainingWindows(keep_level, lengths))
        return channels

    def score(self, state: list[TrainingWindows], block: Block) -> Iterator[np.ndarray]:
        for known, x in zip(state, self.series(block), strict=True):
            by_length = []
            for each in (each for each in known.lengths if each.reference.length <= len(x)):
                found = self._to_training(each.reference, x, block.train_start, known.keep_level)
                by_length.append(np.mean(list(map(root_z_scores, found, each.baseline)), 0))
            yield _highest(by_length, len(x))

    def over_span(self, train: Block, span: Block) -> Iterator[np.ndarray]:
        for normal, x in zip(self.series(train), self.series(span), strict=True):
            yield self.highest_over_span(normal, x, self.lengths_for(x), span.train_start)

    def highest_over_span(
        self, train: np.ndarray, x: np.ndarray, lengths: Sequence[int], train_start: int | None
    ) -> np.ndarray:
        fitting = (length for length in lengths if self._fits(length, len(train), len(x)) and np.ptp(x))
        return _highest((self._over_span(train, x, length, train_start) for length in fitting), len(x))

    def reach(self, state: list[TrainingWindows]) -> Reach:
        lengths = [each.reference.length for channel in state for each in channel.lengths]
        furthest = max((length + 2 * stride_of(length) for length in lengths), default=0)
        return Reach(furthest, furthest, math.lcm(*map(stride_of, lengths)))

    def _to_training(
        self, reference: Reference, x: np.ndarray, train_start: int | None, keep_level: bool
    ) -> list[np.ndarray]:
        ends = scored_ends(len(x), reference.length)
        queries = described(x, reference.length, ends, partial(self.describe, keep_level=keep_level))
        found = reference.best_of_groups(queries, None if train_start is None else ends - train_start)
        return [onto_rows(each, reference.length, len(x)) for each in self.distances(None, found)]

    def _fits(self, length: int, training_rows: int, rows: int) -> bool:
        in_training = self.given.fits_in_training * length <= training_rows
        return (self.given.fits_in_training if in_training else self.given.fits_in_span) * length <= rows

    def _over_span(self, train: np.ndarray, x: np.ndarray, length: int, train_start: int | None) -> np.ndarray:
        given, holds_training = self.given, train_start is not None and train_start >= 0
        size = min(self.size, GROUPS * math.ceil(given.reference * length / given.length_of_full_reference / GROUPS))
        span = Reference.sampled(x, length, size, self.describe, self.space_of)
        ends, to_training = scored_ends(len(x), length, given.overlap), None
        queries = described(x, length, ends, self.describe)
        if given.fits_in_training * length <= len(train) and not (self.pools_references and holds_training):
            training = Reference.sampled(train, length, size, self.describe, lambda _: span.space)
            to_training = training.best_of_groups(queries, None if train_start is None else ends - train_start)
        found = self.distances(span.best_of_groups(queries, ends), to_training)
        return np.mean([root_z_scores(onto_rows(each, length, len(x), overlap=given.overlap)) for each in found], 0)


def _highest(by_length: Iterable[np.ndarray], rows: int) -> np.ndarray:
    by_length = iter(by_length)
    return reduce(np.maximum, by_length, next(by_length, np.zeros(rows)))
