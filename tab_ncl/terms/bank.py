"""The remembered windows of one channel at one length, and the distance to them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from tab_ncl.adapters.ncl.normspace import whitening
from tab_ncl.backbones.dense import Dense

_AMPLITUDE_RIDGE = 0.03
_SMALLEST_AMPLITUDE = 1e-3  # in training deviations
_SMALLEST_RADIUS = 1e-2
_SMALLEST_SPACING = 1e-3
_FURTHEST = 1e15  # squares stay finite in float32
_OUTLIER_FACTOR = 3
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def scattered(count: int, out_of: int) -> np.ndarray:
    """Evenly spread positions that lock onto no period, and need no seed."""
    if count >= out_of:
        return np.arange(out_of)
    return ((np.arange(count) + np.arange(count) ** 2 * _GOLDEN_RATIO % 1) * out_of / count).astype(int)


def unit_map(centred: Tensor, ridge: float) -> Tensor:
    """Whitens, and scales the memory to a radius of about 1, so that shape and amplitude can be weighed."""
    whiten = whitening(centred, ridge)
    return whiten / ((centred @ whiten).square().sum(1).mean().sqrt() + _SMALLEST_RADIUS)


@dataclass(frozen=True)
class Bank:
    length: Tensor
    """Points in a window."""
    centre: Tensor
    projection: Tensor
    points: Tensor
    """(windows, width), projected."""
    ends: Tensor
    """Where each remembered window ends in the training part."""
    spacing: Tensor
    """Each remembered window's distance to the others."""

    @classmethod
    def fit(
        cls, amplitude: Tensor, shape: Tensor, ends: np.ndarray, length: int, shape_weight: float, ridge: float
    ) -> "Bank":
        centred = amplitude - amplitude.mean(0)
        units = centred.square().mean(0).sqrt() + _SMALLEST_AMPLITUDE
        blocks = [unit_map(centred / units, _AMPLITUDE_RIDGE) / units[:, None]]
        if shape.shape[1]:
            blocks.append(shape_weight * unit_map(shape - shape.mean(0), ridge))
        descriptors = torch.cat([amplitude, shape], 1)
        centre, projection = descriptors.mean(0), torch.block_diag(*blocks).float()
        points = (descriptors - centre).float() @ projection
        return cls(torch.tensor(length), centre, projection, points, torch.from_numpy(ends), torch.zeros(len(ends)))

    def cleaned(self, neighbours: int, largest_share: float) -> "Bank":
        """Without the windows that are far from all the others, and with the spacing of those that stay."""
        spacing = self._nearest(self.points, self.ends, neighbours)[0]
        limit = max(_OUTLIER_FACTOR * spacing.median() + _SMALLEST_SPACING, spacing.quantile(1 - largest_share))
        kept = spacing <= limit
        bank = replace(self, points=self.points[kept], ends=self.ends[kept])
        if not kept.all():
            spacing = bank._nearest(bank.points, bank.ends, neighbours)[0]
        return replace(bank, spacing=spacing)

    def distances(self, descriptors: Tensor, ends: Tensor | None, neighbours: int) -> Tensor:
        """(2, B): the mean distance to the nearest windows, and the same relative to those windows' own spacing.

        `ends` are positions in the training part, if the scored values overlap it.
        """
        queries = self._project((descriptors - self.centre).float()).clamp_(-_FURTHEST, _FURTHEST)
        return self._with_relative(*self._nearest(queries, ends, neighbours))

    def own_distances(self, neighbours: int) -> Tensor:
        """`distances` of the remembered windows themselves."""
        return self._with_relative(*self._nearest(self.points, self.ends, neighbours))

    def _with_relative(self, distance: Tensor, nearest: Tensor) -> Tensor:
        local = self.spacing[nearest].mean(1) + self.spacing.mean() + _SMALLEST_SPACING
        return torch.stack([distance, distance / local])

    @cached_property
    def _project(self) -> Dense:
        return Dense(self.projection.T, None, "float32")

    @cached_property
    def _squared_distance_but_for_the_query(self) -> Dense:
        return Dense(-2 * self.points, self.points.square().sum(1), "float32")

    def _nearest(self, queries: Tensor, ends: Tensor | None, neighbours: int) -> tuple[Tensor, Tensor]:
        squares = self._squared_distance_but_for_the_query(queries)
        if ends is not None and ends[0] < self.ends[-1] + self.length and ends[-1] > self.ends[0] - self.length:
            squares.masked_fill_((ends.int()[:, None] - self.ends.int()).abs_() < self.length, torch.inf)
        squares, nearest = squares.topk(min(neighbours, len(self.points)), largest=False)
        # Measured again directly: the expanded form loses small distances to rounding.
        distances = torch.linalg.vector_norm(queries[:, None] - self.points[nearest], dim=2)
        allowed = squares.isfinite()
        mean = (distances * allowed).sum(1) / allowed.sum(1)
        return torch.where(allowed[:, 0], mean, torch.linalg.vector_norm(queries, dim=1)), nearest
