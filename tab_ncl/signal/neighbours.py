"""The search for each window's nearest others."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from tab_ncl.signal.windows import described, scattered

GROUPS = 16
"""A reference is cut into this many stretches of time, so that one long anomaly cannot be all of its own matches."""

_DISTANCES_AT_ONCE = 2**18  # what stays in the CPU's cache
_FURTHEST = 1e15  # squares stay finite in float32

Space = tuple[np.ndarray, np.ndarray]
"""A centre and a projection, after which distance is Euclidean. An empty projection changes nothing."""


def projected(descriptions: np.ndarray, space: Space) -> np.ndarray:
    """Return the descriptions (B, width) of windows as float32 points in a `Space`."""
    centre, projection = space
    points = descriptions - centre
    with np.errstate(over="ignore"):
        if len(projection):
            points = points @ projection
        points = points.astype(np.float32)
    return np.clip(points, -_FURTHEST, _FURTHEST, out=points)


def _sorted_columns(table: np.ndarray) -> np.ndarray:
    """Sort each column in place, by odd-even transposition.

    For a few long rows, that is several times as fast as `np.sort`.
    """
    columns_at_once = _DISTANCES_AT_ONCE // GROUPS
    for start in range(0, table.shape[1], columns_at_once):
        columns = slice(start, start + columns_at_once)
        for turn in range(len(table)):
            upper = table[turn % 2 : -1 : 2, columns]
            lower = table[turn % 2 + 1 :: 2, columns]
            smaller = np.minimum(upper, lower)
            np.maximum(upper, lower, out=lower)
            upper[:] = smaller
    return table


@dataclass(frozen=True)
class Reference:
    """The N windows that other windows are compared with, as points in a Euclidean space.

    A search takes `queries` (B, width) that are projected into that space. If the queries come from the reference's
    own series, it also takes their `ends`, so that windows which overlap never match.

    Attributes:
        centre: The first part of the `Space`.
        projection: The second part of the `Space`.
        points: (N, width), in time order.
        ends: (N,): the row just after each window.
        length: The rows in a window.
    """

    centre: np.ndarray
    projection: np.ndarray
    points: np.ndarray
    ends: np.ndarray
    length: int

    @staticmethod
    def sampled(
        x: np.ndarray, length: int, size: int, describe: Callable, space_of: Callable[[np.ndarray], Space]
    ) -> "Reference":
        """Make a reference from windows that are spread over a series.

        Args:
            x: The series, (T,) or (T, channels).
            length: The rows in a window.
            size: The most windows to keep.
            describe: Turns windows into descriptions.
            space_of: Chooses a space, given the descriptions.
        """
        candidates = len(x) - length + 1
        count = candidates
        if candidates >= GROUPS:
            count = min(size, candidates // GROUPS * GROUPS)  # so that the groups are of one size
        ends = length + scattered(count, candidates)
        descriptions = described(x, length, ends, describe)
        space = space_of(descriptions)
        return Reference(*space, projected(descriptions, space), ends, length)

    @property
    def space(self) -> Space:
        return self.centre, self.projection

    def best_of_groups(self, queries: np.ndarray, ends: np.ndarray | None, groups: int = GROUPS) -> np.ndarray:
        """Return each query's distance to its best match in each stretch of time, as (groups, B), nearest first.

        A reference that does not divide into that many `groups` is one group.
        """
        if len(self.ends) % groups:
            groups = 1
        best = np.empty((groups, len(queries)), np.float32)
        # With the queries innermost in memory, a group's lowest is one vector operation across them.
        for rows, squares in self._squares(queries, ends, "F"):
            best[:, rows] = squares.T.reshape(groups, -1, len(squares)).min(1)
        squared_norms = np.einsum("ij,ij->i", queries, queries)
        distances = _sorted_columns(np.sqrt(np.maximum(best + squared_norms, 0)))
        if np.isinf(distances[-1]).any():  # a group that is all overlap counts as the furthest of the others
            distances = np.maximum.accumulate(np.where(np.isfinite(distances), distances, 0))
        return distances.astype(np.float64)

    def nearest(self, queries: np.ndarray, ends: np.ndarray | None, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each query's mean distance (B,) to its `count` nearest windows, and their indices (B, count).

        A query that overlaps every window gets its distance from the centre.
        """
        nearest = np.empty((len(queries), min(count, len(self.points))), int)
        allowed = np.empty(nearest.shape, bool)
        for rows, squares in self._squares(queries, ends, "C"):
            for rank in range(nearest.shape[1]):
                closest = squares.argmin(1)
                cells = (np.arange(len(squares)), closest)
                nearest[rows, rank] = closest
                allowed[rows, rank] = np.isfinite(squares[cells])
                squares[cells] = np.inf
        # Measured again directly: the expanded form loses small distances to rounding.
        distances = np.linalg.norm(queries[:, None] - self.points[nearest], axis=2)
        mean = (distances * allowed).sum(1) / np.maximum(allowed.sum(1), 1)
        return np.where(allowed[:, 0], mean, np.linalg.norm(queries, axis=1)), nearest

    @cached_property
    def _expanded(self) -> np.ndarray:
        """The matrix that turns a query q, with a 1 appended, into |p|^2 - 2 q.p for every point p."""
        return np.vstack([-2 * self.points.T, np.einsum("ij,ij->i", self.points, self.points)])

    def _squares(
        self, queries: np.ndarray, ends: np.ndarray | None, order: Literal["C", "F"]
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield, for a few queries at a time, their squared distances to every window, less each query's own square."""
        step = max(_DISTANCES_AT_ONCE // len(self.ends), 1)
        queries = np.column_stack([queries, np.ones(len(queries), np.float32)])
        for start in range(0, len(queries), step):
            rows = slice(start, start + step)
            if order == "C":
                squares = queries[rows] @ self._expanded
            else:
                squares = (self._expanded.T @ queries[rows].T).T
            if ends is not None:
                self._rule_out_overlaps(squares, ends[rows])
            yield rows, squares

    def _rule_out_overlaps(self, squares: np.ndarray, ends: np.ndarray) -> None:
        """Set `squares` (B, N) to infinity where a query, by its ascending `ends` (B,), overlaps a window."""
        low, high = np.searchsorted(self.ends, [ends[0] - self.length + 1, ends[-1] + self.length])
        apart = self.ends[low:high].astype(np.int32) - ends[:, None].astype(np.int32)
        squares[:, low:high][np.abs(apart) < self.length] = np.inf


def closest_stretch(stretch: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Return the part of `series` (T,) that is nearest to `stretch` (L,), in Euclidean distance."""
    level = series.mean()  # taken away, so that a large one does not swamp the differences in rounding
    start = closest_start(stretch - level, series - level)
    return series[start : start + len(stretch)]


def closest_start(stretch: np.ndarray, series: np.ndarray) -> int:
    """Return the row of `series` (T,) at which the part that is nearest to `stretch` (L,) starts."""
    length = len(stretch)
    cumulative_squares = np.append(0, np.cumsum(series**2))
    squared_norms = cumulative_squares[length:] - cumulative_squares[:-length]
    size = next_fast_len(len(series))
    products = irfft(rfft(series, size) * rfft(stretch, size).conj(), size)[: len(squared_norms)]
    return int((squared_norms - 2 * products).argmin())  # the stretch's own norm is the same everywhere
