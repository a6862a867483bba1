"""DLinear (Zeng et al. 2023) as a detector: one linear map rebuilds a window's trend, and another its remainder."""

import math

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn.functional import avg_pool1d, pad

from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Rows, Standardiser
from tab_ncl.detectors.state import Arrays
from tab_ncl.signal.windows import tiled_scores

# These are as TAB's scripts have them.
_TREND_SIDE = 12  # the trend is the mean of this many points on either side
_TRAINING_SHARE = 0.8  # of the training part; TAB holds the rest out
_BATCH = {"univariate": 128, "multivariate": 64}
_EPOCHS = {"univariate": 1, "multivariate": 10}


def _rebuilt(windows: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    """Return the reconstruction of windows (B, L). `weights` (2, L, L) map the trend, and the remainder."""
    padded = pad(windows[:, None], (_TREND_SIDE, _TREND_SIDE), "replicate")
    trend = avg_pool1d(padded, 2 * _TREND_SIDE + 1, stride=1)[:, 0]
    return trend @ weights[0] + (windows - trend) @ weights[1] + bias


class DLinear(Method[Arrays]):
    @torch.enable_grad()
    def fit(self, train: Rows) -> Arrays:
        train = Rows.for_training(train.values[: max(int(_TRAINING_SHARE * len(train)), 1)])
        kind = "multivariate" if train.channels > 1 else "univariate"
        random = np.random.default_rng(self.recipe.seed)
        length = min(self.settings["window"], len(train))
        epochs = self.settings["epochs"]
        if epochs < 0:
            epochs = _EPOCHS[kind]
        by_channel = [sliding_window_view(x.astype(np.float32), length) for x in train.each_channel()]
        weights = torch.full((2, length, length), 1 / length, requires_grad=True)
        bias = torch.zeros(length, requires_grad=True)
        optimiser = torch.optim.Adam([weights, bias], self.settings["learning_rate"])
        count = len(by_channel[0])
        batches = math.ceil(count / _BATCH[kind])
        for epoch in range(epochs):
            optimiser.param_groups[0]["lr"] = self.settings["learning_rate"] / 2 ** max(epoch - 1, 0)
            for rows in np.array_split(random.permutation(count), batches):
                batch = torch.from_numpy(np.concatenate([windows[rows] for windows in by_channel]))
                optimiser.zero_grad()
                loss = (_rebuilt(batch, weights, bias) - batch).square().mean()
                loss.backward()
                optimiser.step()
        return {"weights": weights.detach().numpy(), "bias": bias.detach().numpy(), **vars(train.standardiser)}

    def score(self, state: Arrays, rows: Rows, explain: bool) -> Scores:
        weights = torch.from_numpy(state["weights"])
        bias = torch.from_numpy(state["bias"])

        def errors(windows: np.ndarray) -> np.ndarray:
            return (_rebuilt(torch.from_numpy(windows), weights, bias).numpy() - windows).astype(np.float64) ** 2

        channels = Rows(rows.values, Standardiser(state["mean"], state["deviation"])).each_channel(causal=False)
        return Scores.mean_of((tiled_scores(x.astype(np.float32), len(bias), errors) for x in channels), explain)
