"""How far the window centred on a row is from the training windows, in units that do not magnify rounding."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tab_ncl.detectors.block import Block, Reach
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.signal.descriptors import amplitude, outline, rms
from tab_ncl.signal.levels import resolution, wanders
from tab_ncl.signal.neighbours import Reference, Space, projected
from tab_ncl.signal.whitening import whitening
from tab_ncl.signal.windows import described, onto_rows, scored_ends, stride_of


@dataclass(frozen=True)
class Known:
    keep_level: bool
    reference: Reference
    floor: float


class Amplitude(SizedTerm[list[Known]]):
    """In level, range and the size of its steps."""

    state_type = list[Known]

    def __init__(self, given: Parameters, length: int) -> None:
        self.given, self.width = given, length

    def describe(self, windows: np.ndarray, keep_level: bool) -> np.ndarray:
        return amplitude(windows, keep_level)

    def projection(self, centred: np.ndarray, grid: float) -> np.ndarray:
        units = rms(centred.T) + grid
        return whitening(centred / units, self.given.least_variance) / units[:, None]

    def smallest_distance(self, x: np.ndarray, reference: Reference) -> float:
        return self.given.smallest_distance

    def fit(self, train: Block) -> list[Known]:
        channels = []
        for x in train.each_channel():
            keep_level, space_of = not wanders(x), partial(self._space, grid=resolution(x))
            describe = partial(self.describe, keep_level=keep_level)
            reference = Reference.sampled(x, self.width, self.given.reference, describe, space_of)
            channels.append(Known(keep_level, reference, self.smallest_distance(x, reference)))
        return channels

    def _space(self, descriptions: np.ndarray, grid: float) -> Space:
        typical = np.clip(descriptions, *np.quantile(descriptions, [1 - self.given.typical, self.given.typical], 0))
        return typical.mean(0), self.projection(typical - typical.mean(0), grid)

    def score(self, state: list[Known], block: Block) -> Iterator[np.ndarray]:
        ends = scored_ends(len(block), self.width)
        wanted = ends > block.first_wanted - 3 * self.width
        in_training = None if block.train_start is None else ends[wanted] - block.train_start
        for x, known in zip(block.each_channel(), state, strict=True):
            if len(x) < self.width:
                yield np.zeros(len(x))
                continue
            queries = described(x, self.width, ends[wanted], partial(self.describe, keep_level=known.keep_level))
            found, distances = known.reference.best_of_groups(queries, in_training), np.zeros(len(ends))
            distances[wanted] = found[:, : self.given.recurrences].mean(1)
            yield onto_rows(distances, self.width, len(x), central=True)

    def floor(self, state: list[Known], channel: int) -> float:
        return state[channel].floor

    def reach(self, state: list[Known]) -> Reach:
        furthest = self.width // 2 + 2 * stride_of(self.width) + 1
        return Reach(furthest, furthest, stride_of(self.width))


class Cycle(Amplitude):
    """In the course of its values over one period."""

    def describe(self, windows: np.ndarray, keep_level: bool = False) -> np.ndarray:
        return outline(windows, self.given.outline_points)

    def projection(self, centred: np.ndarray, grid: float) -> np.ndarray:
        return np.eye(centred.shape[1]) / (self.given.outline_unit * rms(centred.ravel()) + grid)

    def smallest_distance(self, x: np.ndarray, reference: Reference) -> float:
        later = described(x, self.width, np.minimum(reference.ends + 1, len(x)), self.describe)
        a_row = np.linalg.norm(projected(later, reference.space) - reference.points, axis=1)
        smallest = self.given.outline_unit * self.given.smallest_distance
        return max(smallest, self.given.half_a_row * float(np.quantile(a_row, 0.5, method="lower")))
