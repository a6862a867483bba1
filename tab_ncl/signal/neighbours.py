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
    centred = descriptions - space[0]
    with np.errstate(over="ignore"):
        points = (centred @ space[1] if len(space[1]) else centred).astype(np.float32)
    return np.clip(points, -_FURTHEST, _FURTHEST, out=points)


def _sorted_columns(table: np.ndarray) -> np.ndarray:
    """Sort each column in place, by odd-even transposition.

    For a few long rows, that is several times as fast as `np.sort`.
    """
    for start in range(0, table.shape[1], step := _DISTANCES_AT_ONCE // GROUPS):
        for turn in range(len(table)):
            first = table[turn % 2 : -1 : 2, start : start + step]
            second = table[turn % 2 + 1 :: 2, start : start + step]
            first[:], second[:] = np.minimum(first, second), np.maximum(first, second)
    return table


@dataclass(frozen=True)
class Reference:
    """Windows of one length, in time order, as points.

    A search takes other windows (B, width), and their `ends` in the reference's own series if they
    have any. Windows that overlap never match.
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
        """Make a reference of up to `size` windows of `x`, in whole groups, in the space that `space_of` makes of their
        descriptions.
        """
        candidates = len(x) - length + 1
        ends = length + scattered(min(size, candidates // GROUPS * GROUPS) or candidates, candidates)
        descriptions = described(x, length, ends, describe)
        space = space_of(descriptions)
        return Reference(*space, projected(descriptions, space), ends, length)

    @property
    def space(self) -> Space:
        return self.centre, self.projection

    def best_of_groups(self, queries: np.ndarray, ends: np.ndarray | None, groups: int = GROUPS) -> np.ndarray:
        """Return the distance (groups, B) from each of the projected `queries` to its best match in each group,
        ascending.
        """
        best = np.empty((1 if len(self.ends) % groups else groups, len(queries)), np.float32)
        # With the queries innermost in memory, a group's lowest is one vector operation across them.
        for rows, squares in self._squares(queries, ends, "F"):
            best[:, rows] = squares.T.reshape(len(best), -1, len(squares)).min(1)
        found = _sorted_columns(np.sqrt(np.maximum(best + np.einsum("ij,ij->i", queries, queries), 0)))
        if np.isinf(found[-1]).any():  # a group that is all overlap counts as the furthest of the others
            found = np.maximum.accumulate(np.where(np.isfinite(found), found, 0))
        return found.astype(np.float64)

    def nearest(self, queries: np.ndarray, ends: np.ndarray | None, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each projected query's mean distance (B,) to the `count` nearest windows, and which those are (B,
        count).
        """
        nearest = np.empty((len(queries), min(count, len(self.points))), int)
        allowed = np.empty(nearest.shape, bool)
        for rows, squares in self._squares(queries, ends, "C"):
            for rank in range(nearest.shape[1]):
                cells = np.arange(len(squares)), squares.argmin(1)
                nearest[rows, rank] = cells[1]
                allowed[rows, rank] = np.isfinite(squares[cells])
                squares[cells] = np.inf
        # Measured again directly: the expanded form loses small distances to rounding.
        distances = np.linalg.norm(queries[:, None] - self.points[nearest], axis=2)
        mean = (distances * allowed).sum(1) / np.maximum(allowed.sum(1), 1)
        return np.where(allowed[:, 0], mean, np.linalg.norm(queries, axis=1)), nearest

    @cached_property
    def _expanded(self) -> np.ndarray:
        return np.vstack([-2 * self.points.T, np.einsum("ij,ij->i", self.points, self.points)])

    def _squares(
        self, queries: np.ndarray, ends: np.ndarray | None, order: Literal["C", "F"]
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield, for a few queries at a time, their squared distances to every window, less each query's own square."""
        step = max(_DISTANCES_AT_ONCE // len(self.ends), 1)
        queries = np.column_stack([queries, np.ones(len(queries), np.float32)])
        for rows in (slice(start, start + step) for start in range(0, len(queries), step)):
            squares = queries[rows] @ self._expanded if order == "C" else (self._expanded.T @ queries[rows].T).T
            if ends is not None:
                own = ends[rows]
                low, high = np.searchsorted(self.ends, [own[0] - self.length + 1, own[-1] + self.length])
                near = self.ends[low:high].astype(np.int32) - own[:, None].astype(np.int32)
                squares[:, low:high][np.abs(near) < self.length] = np.inf
            yield rows, squares


def closest_stretch(stretch: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Return the part of `series` (T,) that is nearest to `stretch` (L,), in Euclidean distance."""
    level = series.mean()  # taken away, so that a large one does not swamp the differences in rounding
    centred = series - level
    squares = np.append(0, np.cumsum(centred**2))
    size = next_fast_len(len(series))
    products = irfft(rfft(centred, size) * rfft(stretch - level, size).conj(), size)
    length = len(stretch)
    start = (squares[length:] - squares[:-length] - 2 * products[: len(series) - length + 1]).argmin()
    return series[start : start + length]
