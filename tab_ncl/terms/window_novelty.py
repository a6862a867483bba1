"""How far the window centred on a row is from the training windows, in units that do not magnify rounding."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.descriptors import amplitude, resample
from tab_ncl.terms.neighbours import Reference, described, onto_rows, sampled_ends, scored_ends, stride_of
from tab_ncl.terms.scaling import resolution, wanders
from tab_ncl.terms.sized import SizedTerm
from tab_ncl.terms.window_distance import Space

_REFERENCE, _OUTLINE_POINTS = 2048, 16
_RIDGE, _SMALLEST_DISTANCE = 0.05, 2.4


@dataclass(frozen=True)
class Known:
    keep_level: bool
    space: Space
    reference: Reference
    floor: float


@dataclass(frozen=True)
class KnownWindows:
    channels: list[Known]


class WindowNovelty(SizedTerm[KnownWindows]):
    """In amplitude or, with `outline`, in the course of the values. A window must recur in three places to be known."""

    state_type = KnownWindows

    def __init__(self, length: int, outline: bool = False) -> None:
        self.width, self.outline = length, outline

    def _described(self, x: np.ndarray, ends: np.ndarray, keep_level: bool) -> Tensor:
        def describe(windows: Tensor) -> Tensor:
            if not self.outline:
                return amplitude(windows, keep_level)
            points = resample(windows, min(self.width, _OUTLINE_POINTS))
            return points - points.mean(1, keepdim=True)

        return described(x, self.width, ends, describe)

    def fit(self, train: Block) -> KnownWindows:
        channels = []
        for x in map(train.channel, range(train.channels)):
            ends, keep_level = sampled_ends(len(x), self.width, _REFERENCE), not wanders(x)
            descriptions = self._described(x, ends, keep_level)
            space = self._space(descriptions, resolution(x))
            points, floor = space(descriptions), _SMALLEST_DISTANCE
            if self.outline:
                # Rows may be sampled at another moment of the cycle, which moves its outline by up to half a row.
                shifted = space(self._described(x, np.minimum(ends + 1, len(x)), keep_level))
                floor = max(floor / 4, 0.6 * float(torch.linalg.vector_norm(shifted - points, dim=1).median()))
            channels.append(Known(keep_level, space, Reference(points, ends, self.width), floor))
        return KnownWindows(channels)

    def _space(self, descriptions: Tensor, resolution: float) -> Space:
        # Clipped, so that an anomaly among the training windows does not widen the units that it is measured in.
        typical = descriptions.clamp(*descriptions.quantile(descriptions.new_tensor([0.04, 0.96]), 0))
        centred = typical - typical.mean(0)
        if self.outline:
            unit = centred.square().mean().sqrt() / 4 + resolution
            return Space(typical.mean(0), torch.eye(centred.shape[1], dtype=centred.dtype) / unit)
        units = centred.square().mean(0).sqrt() + resolution
        variance, directions = torch.linalg.eigh((centred / units).T @ (centred / units) / len(centred))
        return Space(typical.mean(0), directions / (variance.clamp_min(0) + _RIDGE).sqrt() / units[:, None])

    def score(self, state: KnownWindows, block: Block) -> Iterator[np.ndarray]:
        ends = scored_ends(len(block), self.width)
        wanted = ends > block.first_wanted - 3 * self.width
        for index, known in enumerate(state.channels):
            if len(block) < self.width:
                yield np.zeros(len(block))
                continue
            queries = known.space(self._described(block.channel(index), ends[wanted], known.keep_level))
            found = known.reference.nearest(
                queries, None if block.train_start is None else ends[wanted] - block.train_start
            )
            distances = np.zeros(len(ends))
            distances[wanted] = found[:, :3].mean(1)
            yield onto_rows(distances, self.width, len(block), central=True)

    def floor(self, state: KnownWindows, channel: int) -> float:
        return state.channels[channel].floor

    def reach(self, state: KnownWindows) -> Reach:
        furthest = self.width // 2 + 2 * stride_of(self.width) + 1
        return Reach(furthest, furthest, stride_of(self.width))
