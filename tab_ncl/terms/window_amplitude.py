"""How unlike other windows a window is in level, range and the size of its steps."""

import numpy as np
from torch import Tensor

from tab_ncl.terms.bank import unit_map
from tab_ncl.terms.descriptors import amplitude
from tab_ncl.terms.window_distance import Space, WindowDistance

_RIDGE, _SMALLEST_UNIT = 0.03, 1e-3


def whitened(descriptions: Tensor) -> Space:
    centre = descriptions.mean(0)
    units = (descriptions - centre).square().mean(0).sqrt() + _SMALLEST_UNIT
    return Space(centre, unit_map((descriptions - centre) / units, _RIDGE) / units[:, None])


class WindowAmplitude(WindowDistance):
    def describe(self, windows: Tensor, keep_level: bool) -> Tensor:
        return amplitude(windows, keep_level)

    def space_of(self, descriptions: Tensor) -> Space:
        return whitened(descriptions)

    def distances(self, span: np.ndarray | None, training: np.ndarray | None) -> list[np.ndarray]:
        both = np.sort(np.hstack([each for each in (span, training) if each is not None]), 1)
        return [both[:, :3].mean(1)]

    def uses_training(self, train_start: int | None) -> bool:
        """The two references are pooled, so there is no need if it lies in the span."""
        return train_start is None or train_start < 0
