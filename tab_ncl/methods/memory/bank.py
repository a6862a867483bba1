"""The remembered windows of one channel at one length, and the distance to them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.signal.neighbours import Reference, projected
from tab_ncl.signal.whitening import unit_whitening


@dataclass(frozen=True)
class Bank(Reference):
    """A reference that also has each remembered window's `spacing` (N,): its distance to the nearest others."""

    spacing: np.ndarray

    @staticmethod
    def fit(amplitudes: np.ndarray, shapes: np.ndarray, ends: np.ndarray, length: int, params: Parameters) -> "Bank":
        """Remember the training windows, without those that are far from all the others."""
        blocks = [unit_whitening(amplitudes, params.amplitude_ridge, mixed_units=True)]
        if shapes.shape[1]:
            blocks.append(params.shape_weight * unit_whitening(shapes, params.ridge))
        descriptions = np.hstack([amplitudes, shapes])
        space = descriptions.mean(0), block_diag(*blocks).astype(np.float32)
        bank = Bank(*space, projected(descriptions, space), ends, length, np.empty(0))
        spacing, _ = bank.nearest(bank.points, ends, params.neighbours)
        usual = params.outlier_spacing * np.quantile(spacing, 0.5, method="lower") + params.smallest_spacing
        kept = spacing <= max(usual, np.quantile(spacing, 1 - params.cleaning))
        if not kept.all():
            bank = replace(bank, points=bank.points[kept], ends=ends[kept])
            spacing, _ = bank.nearest(bank.points, bank.ends, params.neighbours)
        return replace(bank, spacing=spacing)

    def distances(self, queries: np.ndarray, ends: np.ndarray | None, params: Parameters) -> np.ndarray:
        """Return the mean distance to the nearest windows, and the same over those windows' own spacing (2, B)."""
        distance, nearest = self.nearest(queries, ends, params.neighbours)
        local = self.spacing[nearest].mean(1) + self.spacing.mean() + params.smallest_spacing
        return np.stack([distance, distance / local])
