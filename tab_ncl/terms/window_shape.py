"""In a periodic series, how unlike other windows a window is in shape: over a few fixed lengths, or over one cycle."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from tab_ncl.terms.descriptors import resample
from tab_ncl.terms.period import period_of
from tab_ncl.terms.window_distance import WindowDistance

_POINTS = 32
_FLAT = 1e-3  # in training deviations
_SHORTEST_CYCLE, _LONGEST_CYCLE = 8, 600


def _outline(windows: Tensor) -> Tensor:
    points = resample(windows, min(windows.shape[1], _POINTS))
    return points - points.mean(1, keepdim=True)


def cycle_of(x: np.ndarray) -> int:
    """The period if a window can hold it, or else 0."""
    period = period_of(x)[0]
    return period * (_SHORTEST_CYCLE <= period <= _LONGEST_CYCLE)


class WindowShape(WindowDistance):
    """Z-normalised, so blind to size. Where nothing repeats, every shape is new, so the term stays silent."""

    def describe(self, windows: Tensor, keep_level: bool) -> Tensor:
        outline = _outline(windows)
        return outline / (outline.square().mean(1, keepdim=True).sqrt() + _FLAT)

    def lengths_for(self, x: np.ndarray) -> Sequence[int]:
        return sorted({*self.lengths, cycle}) if (cycle := cycle_of(x)) else []


class CycleShape(WindowShape):
    """One cycle at its true size. A kind of cycle that recurs in only a few stretches of the span still counts."""

    def describe(self, windows: Tensor, keep_level: bool) -> Tensor:
        return _outline(windows)

    def distances(self, span: np.ndarray | None, training: np.ndarray | None) -> list[np.ndarray]:
        middle = [span[:, 4:10].mean(1)] if span is not None and span.shape[1] > 1 else []
        return super().distances(span, training) + middle
