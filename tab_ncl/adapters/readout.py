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
"""All that a readout has learnt, as named arrays. A saved detector holds them."""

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
        """Return the predictions (B, outputs) in the series' units, and a second score (B,) of each window or None.

        Args:
            encoding: What the backbone gave for B windows.
            channel: The channel that all the windows are from, or a tensor (B,) with each window's channel.
        """
        return self.backbone_output(encoding), None

    def point_scores(self, errors: np.ndarray, window_scores: np.ndarray) -> np.ndarray:
        """Return the scores (T,) from the squared errors and the second scores, which are NaN if there are none."""
        return errors

    def backbone_output(self, encoding: Encoding) -> Tensor:
        """Return the backbone's prediction (B, outputs) of the points that its window scores, in the series' units."""
        layout = self.layout
        # Any reconstruction of the window comes first in a prediction, and the forecast follows it.
        forecast_start = 0 if self.encoder.spec.task == "forecast" else layout.context
        if layout.repeats_forecast:
            first_step = encoding.prediction[:, forecast_start : forecast_start + 1]
            chosen = first_step.expand(-1, layout.context)
        else:
            chosen = encoding.prediction[:, layout.offsets + forecast_start]
        return chosen * encoding.scale + encoding.loc

    def encode_shots(self, shots: Shots) -> Encoding:
        """Return the training windows' encodings: all of the first channel's, then the second's, and so on."""
        channels, count, context = shots.windows.shape
        if self.settings.get("channels") != "together":
            return self.encoder.encode(shots.windows.reshape(-1, context))
        by_moment = shots.windows.swapaxes(0, 1).reshape(-1, context)
        return regrouped(self.encoder.encode(by_moment, channels=channels), groups=count)


def regrouped(encoding: Encoding, groups: int) -> Encoding:
    """Reorder windows that come in equal groups, so that each group's first comes first, then each one's second.

    This turns an order by moment into an order by channel, and back.
    """
    return Encoding(*(part.unflatten(0, (groups, -1)).transpose(0, 1).flatten(0, 1) for part in encoding))


@torch.enable_grad()
def descend(weights: list[Tensor], loss: Callable[[], Tensor], steps: int, learning_rate: float) -> list[float]:
    """Take full-batch Adam steps, and return the loss before each step.

    Args:
        weights: The tensors to train, which are changed in place.
        loss: Computes the loss from the weights as they then are.
        steps: How many steps to take.
        learning_rate: Adam's learning rate.
    """
    # Adam as a function: its class imports the compiler, which takes a hundred times longer than NCL's fit.
    means = [torch.zeros_like(weight) for weight in weights]
    squares = [torch.zeros_like(weight) for weight in weights]
    counts = [torch.zeros(()) for _ in weights]
    losses = []
    for _ in range(steps):
        current = loss()
        gradients = list(torch.autograd.grad(current, weights, materialize_grads=True))
        losses.append(float(current.detach()))
        with torch.no_grad():
            adam(weights, gradients, means, squares, [], counts, lr=learning_rate, **_ADAM_DEFAULTS)
    return losses
