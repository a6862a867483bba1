"""How unlike other windows a window is in level, range and the size of its steps."""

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
