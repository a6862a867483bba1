"""How unlike other moments a moment is, in the amplitudes of all channels together."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from tab_ncl.terms.block import Block
from tab_ncl.terms.window_distance import Space, WindowDistance

_SMALLEST_UNIT = 0.02  # in training deviations
_WIDEST = 96


class JointWindows(WindowDistance):
    def series(self, block: Block) -> Iterator[np.ndarray]:
        rows = np.empty((len(block), block.channels), dtype=np.float32)
        for index in range(block.channels):
            rows[:, index] = block.channel(index)
        yield rows

    def describe(self, windows: Tensor, keep_level: bool) -> Tensor:
        mean = windows.mean(2, keepdim=True)
        deviation = torch.linalg.vector_norm(windows - mean, dim=2) / windows.shape[2] ** 0.5
        statistics = [mean[..., 0], deviation, windows.amin(2), windows.amax(2), windows.diff().abs().mean(2)]
        return torch.cat(statistics, 1).float()

    def space_of(self, descriptions: Tensor) -> Space:
        centre = descriptions.median(0).values
        units = (descriptions - centre).abs().mean(0) + descriptions.std(0) / 2 + _SMALLEST_UNIT
        if len(units) <= _WIDEST:
            return Space(centre, torch.diag(1 / units))
        # A fixed random projection keeps distances, and keeps the cost linear in the channels.
        directions = torch.randn(len(units), _WIDEST, generator=torch.Generator().manual_seed(0)) / _WIDEST**0.5
        return Space(centre, directions / units[:, None])
