"""The contract between a frozen model and the detectors."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from tab_ncl.backbones.spec import Source

_SMALL_BATCH = 8  # for the few windows that NCL trains on
_QUANTILE_BATCH = 16  # small, because the windows for quantile forecasts are long


class Encoding(NamedTuple):
    """What a backbone gives for B windows.

    Attributes:
        features: (B, patches, width): the features of each patch.
        prediction: (B, outputs), normalised as the window was: any reconstruction, and then any forecast. It has no
            columns if only features were asked for.
        loc: (B, 1): each window's mean.
        scale: (B, 1): each window's deviation; 0 for a constant window.
    """

    features: Tensor
    prediction: Tensor
    loc: Tensor
    scale: Tensor


def _concatenated(parts: list[Encoding]) -> Encoding:
    """Join the encodings of several batches into one."""
    return Encoding(*(torch.cat(tensors) for tensors in zip(*parts, strict=True)))


def normalise(windows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the windows (B, L) at mean 0 and deviation 1, with their means and deviations."""
    # Measuring from the first point makes a constant window exactly zero, whatever its level.
    first = windows[:, :1]
    centred = windows - first
    offset = centred.mean(1, keepdim=True)
    centred -= offset
    scale = torch.linalg.vector_norm(centred, dim=1, keepdim=True) / windows.shape[1] ** 0.5
    centred /= torch.where(scale > 0, scale, 1.0)
    return centred.float(), first + offset, scale


class Backbone(ABC):
    """A frozen model of single-channel windows. Subclasses write `forward` and `reference`."""

    batch_size = 64
    """The most windows that `forward` gets. Smaller batches are padded, so that kernels see two shapes only."""

    tolerance = 1e-3
    """How far `forward` may be from `reference`, in window deviations. Only a vendor that samples needs more."""

    def __init__(self, model: nn.Module, source: Source) -> None:
        self.source = source
        self.model: Any = model.to(source.device).eval().requires_grad_(False)

    @abstractmethod
    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Return features (B, patches, width) and a prediction (B, outputs) for normalised float32 windows (B, L)."""

    def reference(self, windows: Tensor) -> Tensor:
        """Return the prediction (B, outputs) for raw windows by the vendor's own call.

        Only checks and benchmarks use it.
        """
        raise NotImplementedError("a backbone that predicts must have `reference`")

    def embed(self, windows: Tensor) -> Tensor:
        """Return the features alone. Override this if the decoder can be skipped."""
        return self.forward(windows)[0]

    def forward_channels(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Return features and a prediction as `forward` does, for windows (B, channels, L) that are read together.

        Both results have a row for each window and channel, so B x channels rows.
        """
        raise NotImplementedError

    def quantiles(self, windows: Tensor) -> Tensor:
        """Return the 10%, 50% and 90% quantiles (B, 3) of the point after each normalised float32 window (B, L)."""
        raise NotImplementedError("a backbone whose spec has `has_quantiles` must have `quantiles`")

    @torch.no_grad()
    def forecast_quantiles(self, windows: Tensor) -> Tensor:
        """Return `quantiles` for any number of raw float64 windows, on the CPU and in their own units."""
        batch, loc, scale = normalise(windows)
        parts = [self.quantiles(part.to(self.source.device)).cpu() for part in batch.split(_QUANTILE_BATCH)]
        return torch.cat(parts).double() * scale + loc

    def trainable_prediction(self, windows: Tensor) -> Tensor:
        """Return the prediction, with gradients to `self.model`.

        Override this if `forward` bypasses the model's layers.
        """
        return self.forward(windows)[1]

    def refresh(self) -> None:  # noqa: B027
        """Rebuild whatever `forward` derived from `self.model`, whose weights have been trained."""

    @torch.no_grad()
    def encode_channels(self, windows: Tensor, channels: int) -> Encoding:
        """Normalise and encode raw windows (B x channels, L), of which the model reads each `channels` together."""
        parts = []
        moments_at_once = max(self.batch_size // channels, 1)
        for rows in windows.split(moments_at_once * channels):
            batch, loc, scale = normalise(rows)
            features, prediction = self.forward_channels(batch.unflatten(0, (-1, channels)).to(self.source.device))
            parts.append(Encoding(features.cpu(), prediction.float().cpu(), loc, scale))
        return _concatenated(parts)

    @torch.no_grad()
    def encode(self, windows: Tensor, features_only: bool = False) -> Encoding:
        """Normalise and encode any number of raw float64 windows (B, L), in batches.

        Input and output are on the CPU.
        """
        parts = [self._encode_batch(batch, features_only) for batch in windows.split(self.batch_size)]
        return _concatenated(parts)

    def _encode_batch(self, windows: Tensor, features_only: bool) -> Encoding:
        """Encode at most `batch_size` raw windows, which are padded to one of two batch sizes for the model."""
        count = len(windows)
        batch, loc, scale = normalise(windows)
        padded_size = self.batch_size
        if count <= _SMALL_BATCH:
            padded_size = min(_SMALL_BATCH, self.batch_size)
        batch = pad(batch, (0, 0, 0, padded_size - count)).to(self.source.device)
        if features_only:
            features = self.embed(batch)
            prediction = batch[:, :0]
        else:
            features, prediction = self.forward(batch)
        return Encoding(features[:count].cpu(), prediction[:count].float().cpu(), loc, scale)
