"""DLinear (Zeng et al. 2023) as a detector: one linear map rebuilds a window's trend, and another its remainder."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn.functional import avg_pool1d, pad

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.block import mean_over_channels
from tab_ncl.detectors.state import Arrays
from tab_ncl.errors import TabNclError

_TREND_SIDE, _BATCH = 12, 128


def _rebuilt(windows: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    trend = avg_pool1d(pad(windows[:, None], (_TREND_SIDE, _TREND_SIDE), "replicate"), 2 * _TREND_SIDE + 1, 1)[:, 0]
    return trend @ weights[0] + (windows - trend) @ weights[1] + bias


class DLinear(Detector):
    def _windows(self, values: np.ndarray, channel: int, length: int) -> np.ndarray:
        if len(values) < length:
            raise TabNclError(f"DLinear needs a whole window of {length} rows, but got {len(values)}.")
        return sliding_window_view(self.standardiser.channel(values, channel).astype(np.float32), length)

    @torch.enable_grad()
    def _fit(self, train: np.ndarray) -> Arrays:
        length, random = min(self.settings["window"], len(train)), np.random.default_rng(self.seed)
        by_channel = [self._windows(train, channel, length) for channel in range(train.shape[1])]
        weights, bias = (
            torch.full((2, length, length), 1 / length, requires_grad=True),
            torch.zeros(length, requires_grad=True),
        )
        optimiser, count = torch.optim.Adam([weights, bias], self.settings["learning_rate"]), len(by_channel[0])
        for _ in range(self.settings["epochs"]):
            for rows in np.array_split(random.permutation(count), -(-count // _BATCH)):
                batch = torch.from_numpy(np.concatenate([windows[rows] for windows in by_channel]))
                optimiser.zero_grad()
                (_rebuilt(batch, weights, bias) - batch).square().mean().backward()
                optimiser.step()
        return {"weights": weights.detach().numpy(), "bias": bias.detach().numpy()}

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        return mean_over_channels((self._errors(values, channel) for channel in range(values.shape[1])), by_channel)

    def _errors(self, values: np.ndarray, channel: int) -> np.ndarray:
        """Windows do not overlap, but for a last one that ends with the series."""
        weights, bias = (torch.from_numpy(self.state[name]) for name in ("weights", "bias"))
        every = self._windows(values, channel, length := len(bias))
        windows = torch.from_numpy(np.concatenate([every[::length], every[-1:]]))
        errors = (_rebuilt(windows, weights, bias) - windows).double().square().numpy()
        return np.append(errors[:-1], errors[-1, length - len(values) % length :])
