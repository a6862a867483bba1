"""What the terms that compare windows at several lengths share: the search for neighbours, and one scale."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tab_ncl.detectors.rows import Reach
from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.terms.base import LiveTerm
from tab_ncl.signal.levels import is_stationary
from tab_ncl.signal.neighbours import GROUPS, Reference, Space, projected
from tab_ncl.signal.scaling import root_baseline, root_z_scores
from tab_ncl.signal.windows import WindowGrid, described

SPAN_OVERLAP = 4  # scored windows that cover a row; twice as many take twice as long, and find no more
LIVE_OVERLAP = 8  # live, one reference is searched and not two, so there is time for more
SHORT_WINDOW = 64  # a shorter window has fewer phases, so it needs fewer neighbours and less overlap
FITS_IN_TRAINING = 2.5  # a length is used if it fits this often in the training part,
FITS_IN_SPAN = 8  # or this often in the span
CLOSEST_GROUPS = 3  # a window is usual if it recurs in this many sixteenths of the span
BASELINE_ROWS = 20_000  # of the training part, that set the live scale


def centred_space(descriptions: np.ndarray) -> Space:
    """Return the space in which descriptions (B, width) are compared as they are, less their mean."""
    return descriptions.mean(0), np.empty(0)


class WindowDistance(LiveTerm):
    """The highest, over some window lengths, of the z-scored distance to the nearest other windows.

    Args:
        lengths: The rows in a window.
        reference: The setting of that name: the most windows in a reference.
        share: The part of those that this term needs.
    """

    pools_references = False
    """Whether the span and the training part are searched as one, so that a span that holds the latter is enough."""

    def __init__(self, lengths: Sequence[int], reference: int, share: float = 1) -> None:
        self.lengths = lengths
        self.full_size = reference
        self.size = int(reference * share)

    @abstractmethod
    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        """Return descriptions (B, width) of windows (B, L)."""

    def space_of(self, descriptions: np.ndarray) -> Space:
        """Return the space in which descriptions are compared. By default they are only centred."""
        return centred_space(descriptions)

    def span_lengths(self, sensor: Sensor) -> Sequence[int]:
        """Return the window lengths to use over a span. There are none where the term is silent."""
        return self.lengths

    def live_lengths(self, train: np.ndarray) -> Sequence[int]:
        """Return the window lengths to use against that training part alone."""
        return self.lengths

    def distances(self, to_span: np.ndarray | None, to_training: np.ndarray | None) -> list[np.ndarray]:
        """Return the distances (B,) that count, from the ascending best matches (groups, B) in each reference."""
        distances = []
        if to_span is not None:
            distances.append(to_span[:CLOSEST_GROUPS].mean(0))
        if to_training is not None:
            distances.append(to_training[0])
        return distances

    def over_span(self, sensor: Sensor) -> np.ndarray:
        rows = len(sensor.x)
        if np.ptp(sensor.x) == 0:
            return np.zeros(rows)
        lengths = [length for length in self.span_lengths(sensor) if _fits(length, len(sensor.train), rows)]
        return highest((self._over_span_at(length, sensor) for length in lengths), rows)

    def _over_span_at(self, length: int, sensor: Sensor) -> np.ndarray:
        """Return z-scores (T,) of how far the windows of that length are from the span's others, and from training."""
        size = min(self.size, GROUPS * math.ceil(self.full_size * length / SHORT_WINDOW / GROUPS))
        grid = WindowGrid(len(sensor.x), length, SPAN_OVERLAP)
        span = Reference.sampled(sensor.x, length, size, self.describe, self.space_of)
        queries = projected(described(sensor.x, length, grid.ends, self.describe), span.space)
        to_span = span.best_of_groups(queries, grid.ends)
        to_training = None
        is_in_span = self.pools_references and sensor.holds_training
        if FITS_IN_TRAINING * length <= len(sensor.train) and not is_in_span:
            training = Reference.sampled(sensor.train, length, size, self.describe, lambda _: span.space)
            to_training = self.search_training(training, queries, grid, sensor.train_start)
        distances = self.distances(to_span, to_training)
        return np.mean([root_z_scores(grid.onto_rows(each)) for each in distances], 0)

    def search_training(
        self, training: Reference, queries: np.ndarray, grid: WindowGrid, train_start: int | None
    ) -> np.ndarray:
        """Return the ascending best matches (groups, B). Unless references are pooled, only the best one counts."""
        ends = None if train_start is None else grid.ends - train_start
        return training.best_of_groups(queries, ends, GROUPS if self.pools_references else 1)

    def fit(self, train: np.ndarray) -> "TrainingWindows":
        keep_level = train.ndim > 1 or is_stationary(train)
        fitted = TrainingWindows(self, keep_level, [])
        latest = train[-BASELINE_ROWS:]
        for length in self.live_lengths(train):
            if FITS_IN_TRAINING * length > len(train):
                continue
            describe = partial(self.describe, keep_level=keep_level)
            reference = Reference.sampled(train, length, self.size, describe, self.space_of)
            usual = fitted.distance_to(reference, latest, train_start=len(latest) - len(train))
            fitted.by_length.append((reference, root_baseline(usual)))
        return fitted


@dataclass(frozen=True)
class TrainingWindows:
    """A `WindowDistance` that was fitted on a training part.

    Attributes:
        term: That term.
        keep_level: Whether a window's level is part of its description.
        by_length: For each length: the training windows, and the baseline of their own distances.
    """

    term: WindowDistance
    keep_level: bool
    by_length: list[tuple[Reference, np.ndarray]]

    @property
    def reach(self) -> Reach:
        grids = [_live_grid(reference.length, reference.length) for reference, _ in self.by_length]
        furthest = max((grid.length + 2 * grid.stride for grid in grids), default=0)
        return Reach(furthest, furthest, math.lcm(*(grid.stride for grid in grids)))

    def score(self, x: np.ndarray, train_start: int | None) -> np.ndarray:
        by_length = (
            root_z_scores(self.distance_to(reference, x, train_start), baseline)
            for reference, baseline in self.by_length
            if reference.length <= len(x)
        )
        return highest(by_length, len(x))

    def distance_to(self, reference: Reference, x: np.ndarray, train_start: int | None) -> np.ndarray:
        """Return each row's distance (T,) to the training windows of one length."""
        grid = _live_grid(len(x), reference.length)
        describe = partial(self.term.describe, keep_level=self.keep_level)
        queries = projected(described(x, reference.length, grid.ends, describe), reference.space)
        (distance,) = self.term.distances(None, self.term.search_training(reference, queries, grid, train_start))
        return grid.onto_rows(distance)


def highest(by_length: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Return each row's highest score, or zeros if no length fits."""
    found = None
    for scores in by_length:
        found = scores if found is None else np.maximum(found, scores)
    return np.zeros(rows) if found is None else found


def _live_grid(rows: int, length: int) -> WindowGrid:
    return WindowGrid(rows, length, SPAN_OVERLAP if length < SHORT_WINDOW else LIVE_OVERLAP)


def _fits(length: int, training_rows: int, scored_rows: int) -> bool:
    """Whether a series has enough rows for windows of that length. More are needed if only the span is a reference."""
    if FITS_IN_TRAINING * length <= training_rows:
        return FITS_IN_TRAINING * length <= scored_rows
    return FITS_IN_SPAN * length <= scored_rows
