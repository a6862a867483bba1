"""A few descriptions of a sensor's windows, at a few lengths, each against the training part and against the span."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.rows import Reach
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.rule import baseline_of, surprise
from tab_ncl.methods.ensemble.span import Span
from tab_ncl.signal.descriptors import amplitude, outline, resample, roughness, shape
from tab_ncl.signal.neighbours import GROUPS, Reference, Space, projected
from tab_ncl.signal.periods import any_cycle_of
from tab_ncl.signal.whitening import unit_whitening
from tab_ncl.signal.windows import described, onto_rows, scored_ends, stride_of

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

Terms = dict[str, np.ndarray]
_WHITENED = ("amplitude", "texture", "backbone")
_FEWEST_WINDOWS, _SHORTEST = 8, 2  # that must fit side by side in a series; and rows in a window
_ENCODED_ROWS, _ENCODED_POINTS = 256, 128  # a backbone is costly, so it has one small cell
_FEW_WINDOWS = 256  # in a reference of that cell, or of one among many sensors
_OF_DISTANCES = (1, 1, 2)  # to the closest and the middle stretches of the span, and to the training part
_FINEST_ROOT = 0.02  # of a distance: less is no novelty, even after training rows that repeat exactly
_FLAT = 1e-3  # a smaller window has no shape


class Cell(NamedTuple):
    term: str
    length: int
    weight: float


class Searched(NamedTuple):
    """The N windows of one cell over a span."""

    distances: np.ndarray
    """(2 or 3, N): to the span's closest and middle stretches, and to the training part if that is long enough."""
    centres: np.ndarray
    training: slice
    scored: slice
    by_phase: np.ndarray
    """(N,): the distance that sampling at another phase would explain."""


@dataclass(frozen=True)
class Remembered:
    """One cell of one sensor, for live scoring."""

    reference: Reference
    baseline: np.ndarray


@dataclass(frozen=True)
class Habits:
    """What a sensor's descriptions depend on."""

    keeps_level: bool
    cycle: int
    mean_step: float
    rows: int


class Grid:
    def __init__(self, tuned: Parameters, sensors: int, encoder: "Encoder | None") -> None:
        self.tuned, self.encoder, self.is_thin = tuned, encoder, sensors > tuned.few_sensors

    def habits(self, x: np.ndarray, keeps_level: bool) -> Habits:
        return Habits(keeps_level, 0 if self.is_thin else any_cycle_of(x), float(np.abs(np.diff(x)).mean()), len(x))

    def cells(self, habits: Habits) -> list[Cell]:
        """Their weights add up to 1, and then the term that is left out loses its share."""
        tuned, weights = self.tuned, defaultdict[tuple[str, int], float](float)
        terms = ("amplitude",) if self.is_thin else ("level", "shape", "amplitude", "texture")
        wanted = [(term, length, 1.0) for length in tuned.lengths for term in terms]
        wanted += [("amplitude", tuned.shortest, 1.0)]
        if habits.cycle:
            wanted += [(term, habits.cycle, tuned.cycle_weight) for term in (*terms, "cycle")]
        wanted += [("backbone", _ENCODED_ROWS, len(tuned.lengths))] * bool(self.encoder)
        for term, length, weight in wanted:
            weights[term, max(min(length, habits.rows // _FEWEST_WINDOWS), _SHORTEST)] += weight
        total = sum(weights.values())
        return [Cell(*key, weight / total) for key, weight in weights.items() if key[0] != tuned.without]

    def describe(self, term: str, habits: Habits, windows: np.ndarray) -> np.ndarray:
        points = min(self.tuned.outline_points, windows.shape[1])
        match term:
            case "level" if habits.keeps_level:
                return resample(windows, points) + windows[:, :1]
            case "level" | "cycle":
                return outline(windows, points)
            case "shape":
                return shape(windows, points, _FLAT)
            case "amplitude":
                return amplitude(windows, habits.keeps_level)
            case "texture":
                return np.log(roughness(windows) + self.tuned.finest_texture * habits.mean_step + 1e-9)
        assert self.encoder is not None
        resampled = np.ascontiguousarray(resample(windows, self.encoder.spec.context_for(_ENCODED_POINTS)))
        return self.encoder.encode(resampled, pooled=True).features[:, 0].double().numpy()

    def _space(self, term: str, descriptions: np.ndarray) -> Space:
        whitening = unit_whitening(descriptions, self.tuned.ridge, True) if term in _WHITENED else np.empty(0)
        return descriptions.mean(0), whitening

    def _reference(self, x: np.ndarray, cell: Cell, habits: Habits, space: Space | None = None) -> Reference:
        costly = self.is_thin or cell.term == "backbone"
        size = min(
            _FEW_WINDOWS if costly else self.tuned.windows_a_row * max(cell.length, GROUPS), self.tuned.reference
        )
        space_of = partial(self._space, cell.term) if space is None else lambda _: space
        return Reference.sampled(
            x, cell.length, size // GROUPS * GROUPS, partial(self.describe, cell.term, habits), space_of
        )

    def _windows(self, x: np.ndarray, cell: Cell, habits: Habits) -> tuple[np.ndarray, np.ndarray]:
        """Their descriptions and their ends. Rows that are too few for one are repeated back and forth."""
        x = np.pad(x, (0, max(cell.length - len(x), 0)), "symmetric")
        ends = scored_ends(len(x), cell.length)
        return described(x, cell.length, ends, partial(self.describe, cell.term, habits)), ends

    def _searched(self, x: np.ndarray, span: Span, cell: Cell, habits: Habits) -> Searched:
        pieces = [self._windows(x[piece], cell, habits) for piece in span.pieces]
        ends = np.concatenate([own + piece.start for (_, own), piece in zip(pieces, span.pieces, strict=True)])
        everywhere = self._reference(x, cell, habits)
        queries = projected(np.vstack([each for each, _ in pieces]), everywhere.space)
        matches = everywhere.best_of_groups(queries, ends)
        distances = [matches[: self.tuned.closest_groups].mean(0), matches[len(matches) // 2 - 1]]
        if 2 * cell.length < len(train := x[span.training]):
            trained = self._reference(train, cell, habits, everywhere.space)
            distances.append(trained.best_of_groups(queries, ends - span.training.start, 1)[0])
        first, last = np.searchsorted(centres := ends - cell.length // 2, [span.training.start, span.training.stop])
        training = slice(first, max(last, first + 2))  # a short training part holds no long window's centre
        smooth, scored, by_phase = _smoothed(np.array(distances)), slice(-len(pieces[-1][1]), None), np.zeros(len(ends))
        if len(pieces) > 1:  # another recording may be sampled half a step out of the training part's phase
            later = self._windows(np.append(x[span.pieces[-1]][1:], x[-1]), cell, habits)[0]
            squares = ((projected(later, everywhere.space) - queries[scored]) ** 2).sum(1) / 4
            new, usual = smooth[:, scored], np.median(smooth[:, training], 1, keepdims=True)
            new[:] = np.minimum(new, np.sqrt(np.maximum(new**2 - squares, usual**2)))
            by_phase[scored] = np.sqrt(np.median(squares))
        return Searched(smooth, centres, training, scored, by_phase)

    def over_span(self, x: np.ndarray, span: Span, habits: Habits) -> tuple[Terms, np.ndarray]:
        """The terms of the wanted rows; and for all rows, their short windows' mean z-score by training alone."""
        by_length, scored, novelty, short_cells = {}, span.pieces[-1], np.zeros(len(x)), 0
        for cell in self.cells(habits):
            if span.wanted == scored and scored.stop - scored.start < cell.length:
                continue
            distances, centres, training, last_piece, by_phase = self._searched(x, span, cell, habits)
            trained_scale = baseline_of(distances[:, training])
            found = surprise(distances, trained_scale, baseline_of(distances), self.tuned)
            by_length[cell[:2]] = cell.weight * np.average(found, 0, _OF_DISTANCES[: len(found)])[last_piece]
            if len(distances) == len(_OF_DISTANCES) and cell.length <= self.tuned.lengths[0]:
                median, _, deviation = trained_scale[:, -1]
                z = (np.sqrt(distances[-1]) - np.maximum(median, np.sqrt(by_phase))) / (deviation + _FINEST_ROOT)
                novelty, short_cells = novelty + np.interp(np.arange(len(x)), centres, z), short_cells + 1
        terms = _onto_rows(by_length, scored.stop - scored.start)
        terms = terms if span.wanted == scored else {name: scores[span.wanted] for name, scores in terms.items()}
        return terms, novelty / max(short_cells, 1)

    def remember(self, x: np.ndarray, habits: Habits) -> Iterator[Remembered]:
        for cell in self.cells(habits):
            reference = self._reference(x, cell, habits)
            yield Remembered(reference, baseline_of(_smoothed(reference.closest(*self._windows(x, cell, habits)))))

    def live(self, x: np.ndarray, memory: list[Remembered], habits: Habits, train_start: int | None) -> Terms:
        by_length = {}
        for cell, known in zip(self.cells(habits), memory, strict=True):
            if cell.length <= len(x):
                queries, ends = self._windows(x, cell, habits)
                nearest = known.reference.closest(queries, None if train_start is None else ends - train_start)
                by_length[cell[:2]] = cell.weight * surprise(_smoothed(nearest), known.baseline, None, self.tuned)
        return _onto_rows(by_length, len(x))

    def reach(self, habits: Habits) -> Reach:
        lengths = [cell.length for cell in self.cells(habits)]
        furthest = max(length + 3 * stride_of(length) for length in lengths)
        return Reach(furthest, furthest, math.lcm(*map(stride_of, lengths)))

    def workload(self, rows: int) -> list[Workload]:
        if not self.encoder:
            return []
        windows = rows // stride_of(_ENCODED_ROWS) + 2 * min(_FEW_WINDOWS, rows)
        return [Workload(self.encoder.spec.context_for(_ENCODED_POINTS), windows, pooled=True)]


def _smoothed(distances: np.ndarray) -> np.ndarray:
    """With half of each neighbour's, since a window may miss its match by where it was cut."""
    padded = np.concatenate([distances[..., :1], distances, distances[..., -1:]], -1)
    return distances / 2 + (padded[..., :-2] + padded[..., 2:]) / 4


def _onto_rows(by_length: dict[tuple[str, int], np.ndarray], rows: int) -> Terms:
    terms: Terms = {}
    for (term, length), scores in by_length.items():
        terms[term] = terms.get(term, 0) + onto_rows(scores, length, rows)
    return terms
