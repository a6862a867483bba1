"""What an adapter may change in the one scoring path: what it learns, what it predicts, and how errors count."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from tab_ncl.backbones.base import Encoding
from tab_ncl.backbones.encoder import Encoder
from tab_ncl.backbones.windows import Layout

Weights = dict[str, np.ndarray]

Reading = tuple[Tensor, Tensor | None]
"""For a chunk of windows: predictions (B, outputs) in the series' units, and any second score (B,) of each window."""

_ADAM_DEFAULTS: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": False,
}


@dataclass(frozen=True)
class Shots:
    """The few training windows, standardised.

    Attributes:
        windows: (channels, shots, context): what the backbone reads.
        targets: (channels, shots, outputs): what it should predict for each window.
    """

    windows: np.ndarray
    targets: np.ndarray


class Readout:
    """How scores are read from a backbone's output. This class is plain `X`.

    Every subclass is scored on the same windows, so `X+NAME` differs from `X` by the subclass alone.

    Attributes:
        mixes_channels: Whether `read` needs all channels at once. Its rows then run through the channels, moment by
            moment.
        smoothing: How many points to either side `point_scores` looks at.
        trainable_parameters: How many weights `fit` trained, which the result rows record.
    """

    mixes_channels = False
    smoothing = 0
    trainable_parameters = 0

    def __init__(self, settings: Mapping[str, Any], seed: int, layout: Layout, encoder: Encoder) -> None:
        self.settings = settings
        self.seed = seed
        self.layout = layout
        self.encoder = encoder

    def fit(self, shots: Shots) -> Weights:
        """Learn, and return what `restore` needs. It is called only if the adapter has a setting `shots`."""
        return {}

    def restore(self, weights: Weights) -> None:
        """Bring back the state that the `fit` which returned `weights` had."""

    def read(self, encoding: Encoding, channel: Tensor | int) -> Reading:
        """Return the windows' predictions, and any second score of each.

        `channel` is that of all the windows, or of each.
        """
        return self.backbone_output(encoding), None

    def point_scores(self, errors: np.ndarray, window_scores: np.ndarray) -> np.ndarray:
        """Return the scores (T,) from the squared errors and the second scores, which are NaN if there are none."""
        return errors

    def backbone_output(self, encoding: Encoding) -> Tensor:
        """Return the backbone's prediction (B, outputs) of the points that its window scores, in the series' units."""
        layout = self.layout
        forecast = layout.context * (self.encoder.spec.task != "forecast")  # any reconstruction comes first
        if layout.repeats_forecast:
            chosen = encoding.prediction[:, forecast : forecast + 1].expand(-1, layout.context)
        else:
            chosen = encoding.prediction[:, layout.offsets + forecast]
        return chosen * encoding.scale + encoding.loc

    def encode_shots(self, shots: Shots) -> Encoding:
        """Return the training windows' encodings, channel by channel."""
        channels, count, context = shots.windows.shape
        if self.settings.get("channels") != "together":
            return self.encoder.encode(shots.windows.reshape(-1, context))
        encoding = self.encoder.encode(shots.windows.swapaxes(0, 1).reshape(-1, context), channels=channels)
        return Encoding(*(part.unflatten(0, (count, channels)).transpose(0, 1).flatten(0, 1) for part in encoding))


@torch.enable_grad()
def descend(weights: list[Tensor], loss: Callable[[], Tensor], steps: int, learning_rate: float) -> list[float]:
    """Take full-batch Adam steps on `weights`, and return the loss before each."""
    # Adam as a function: its class imports the compiler, which takes a hundred times longer than NCL's fit.
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]
    losses = []
    for _ in range(steps):
        current = loss()
        gradients = list(torch.autograd.grad(current, weights, materialize_grads=True))
        losses.append(float(current.detach()))
        with torch.no_grad():
            adam(weights, gradients, means, squares, [], counts, lr=learning_rate, **_ADAM_DEFAULTS)
    return losses
