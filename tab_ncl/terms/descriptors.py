"""Describing a window by its amplitude and by its shape."""

import math

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool1d, interpolate

from tab_ncl.backbones import BackboneSpec
from tab_ncl.backbones.base import normalise
from tab_ncl.backbones.encoder import Encoder

_RAW_POINTS = 64
_ENCODED_POINTS = 128


def amplitude(windows: Tensor, keep_level: bool) -> Tensor:
    """What a backbone's normalisation throws away: level, range, and the size of steps at each halved resolution."""
    mean = windows.mean(1)
    centred = windows - mean[:, None]
    level = mean * keep_level
    columns = [level, _rms(centred), centred.amin(1) + level, centred.amax(1) + level, centred.diff().abs().mean(1)]
    while (length := centred.shape[1]) >= 4:
        columns.append(_rms(centred.diff()))
        centred = (centred[:, : length - 1 : 2] + centred[:, 1::2]) / 2
    return torch.stack(columns, 1).nan_to_num_()  # a single point has no steps


def _rms(rows: Tensor) -> Tensor:
    return torch.linalg.vector_norm(rows, dim=1) / rows.shape[1] ** 0.5


def resample(windows: Tensor, length: int) -> Tensor:
    # From the first point, so that a constant window stays exactly constant.
    rows = (windows - windows[:, :1])[:, None]
    if length <= windows.shape[1]:
        return adaptive_avg_pool1d(rows, length)[:, 0]
    return interpolate(rows, length, mode="linear", align_corners=True)[:, 0]


def raw_shape(windows: Tensor) -> Tensor:
    return normalise(resample(windows, min(windows.shape[1], _RAW_POINTS)))[0]


def encoded_length(spec: BackboneSpec, length: int) -> int:
    """What a window is resampled to. A model whose usual context is its largest always gets that."""
    wanted = math.ceil(min(length, _ENCODED_POINTS) / spec.context_step) * spec.context_step
    return spec.context if spec.context == spec.max_context else min(wanted, spec.max_context)


def encoded_shape(windows: Tensor, encoder: Encoder, out_of: int) -> Tensor:
    """The backbone's features, averaged over patches: the average hardly changes when a pattern shifts."""
    resampled = resample(windows, encoded_length(encoder.spec, windows.shape[1]))
    return encoder.encode(resampled.numpy(), pooled=True, out_of=out_of).features[:, 0]
