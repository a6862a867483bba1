"""Describing a series' windows, finding each one's nearest others, and giving window scores to rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from tab_ncl.backbones.dense import Dense
from tab_ncl.terms.bank import scattered

Describe = Callable[[Tensor], Tensor]
"""From windows (B, L), or (B, channels, L), to descriptions (B, width)."""

GROUPS = 16
_VALUES_AT_ONCE, _DISTANCES_AT_ONCE = 2**17, 2**18  # what stays in the CPU's cache
_FURTHEST = 1e15  # squares stay finite in float32


def stride_of(length: int) -> int:
    return max(length // (4 if length < 64 else 8), 1)


def scored_ends(rows: int, length: int) -> np.ndarray:
    """Where the scored windows end: on a grid, and then at the last row."""
    return np.append(np.arange(length, rows + 1, stride_of(length)), rows)


def sampled_ends(rows: int, length: int, size: int) -> np.ndarray:
    """Where the windows of a reference end: up to `size`, in whole groups."""
    candidates = rows - length + 1
    return length + scattered(min(size, candidates // GROUPS * GROUPS) or candidates, candidates)


def described(x: np.ndarray, length: int, ends: np.ndarray, describe: Describe) -> Tensor:
    windows = sliding_window_view(x, length, axis=0)
    step = max(_VALUES_AT_ONCE // windows[0].size, 1)
    return torch.cat(
        [describe(torch.from_numpy(windows[ends[at : at + step] - length])) for at in range(0, len(ends), step)]
    )


@dataclass(frozen=True)
class Reference:
    """Windows in time order, as points."""

    points: Tensor
    ends: np.ndarray
    length: int

    @cached_property
    def _squared_distance_but_for_the_query(self) -> Dense:
        return Dense(-2 * self.points, self.points.square().sum(1), "float32")

    def nearest(self, queries: Tensor, ends: np.ndarray | None) -> np.ndarray:
        """(B, groups), ascending: the distance to the best match in each sixteenth of the reference.

        `ends` are the queries' positions in the reference's series, if they have any. Overlapping windows never match.
        """
        groups, step = 1 if len(self.ends) % GROUPS else GROUPS, max(_DISTANCES_AT_ONCE // len(self.ends), 1)
        queries, best = queries.float().clamp(-_FURTHEST, _FURTHEST), []
        for start in range(0, len(queries), step):
            squares = self._squared_distance_but_for_the_query(queries[start : start + step])
            if ends is not None:
                own = ends[start : start + step]
                low, high = np.searchsorted(self.ends, [own[0] - self.length + 1, own[-1] + self.length])
                near = self.ends[low:high].astype(np.int32) - own[:, None].astype(np.int32)
                squares.numpy()[:, low:high][np.abs(near) < self.length] = np.inf
            best.append(squares.view(len(squares), groups, -1).amin(2))
        found = np.sort((torch.cat(best) + queries.square().sum(1, keepdim=True)).clamp_min_(0).sqrt_().numpy(), 1)
        # A group that is all overlap counts as the furthest of the others.
        return np.fmax.accumulate(np.where(np.isfinite(found), found, 0), 1).astype(np.float64)


def onto_rows(scores: np.ndarray, length: int, rows: int, central: bool = False) -> np.ndarray:
    """From the scores of `scored_ends` to scores (T,) that change from row to row, with no plateaus.

    A row gets the mean of the windows that cover it or, if `central`, just the score of the one centred on it.
    """
    stride = stride_of(length)
    scores = np.append(scores[:-2], scores[-2:].max())
    covering = 1 if central else length // stride
    means = np.convolve(np.pad(scores, covering - 1, "edge"), np.full(covering, 1 / covering), "valid")
    centres = (length - 1 - (covering - 1) * stride) / 2 + stride * np.arange(len(means))
    return np.interp(np.arange(rows), centres, means)
