"""The mixer layers that TTM and TSPulse share, for inference."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu

from tab_ncl.backbones.dense import Dense, product


class Mixer:
    """A stack of layers on (B, patches, width). Patches go first inside, so that no layer has to transpose."""

    def __init__(self, layers: Iterable[Any], precision: str) -> None:
        self.blocks: list[_AcrossPatches | _AcrossFeatures] = []
        for layer in layers:
            self.blocks.append(_AcrossPatches(layer.patch_mixer, precision))
            self.blocks.append(_AcrossFeatures(layer.feature_mixer, precision))

    def __call__(self, hidden: Tensor) -> Tensor:
        hidden = hidden.transpose(0, 1).clone(memory_format=torch.contiguous_format)
        for block in self.blocks:
            hidden += block(hidden)
        return hidden.transpose(0, 1)


class _AcrossPatches:
    def __init__(self, block: Any, precision: str) -> None:
        self.dtype = getattr(torch, precision)
        self.norm = block.norm.norm
        self.widen = self._from_the_left(block.mlp.fc1)
        self.narrow = self._from_the_left(block.mlp.fc2)
        self.gate = self._from_the_left(block.gating_block.attn_layer)

    def _from_the_left(self, linear: Any) -> Callable[[Tensor], Tensor]:
        """Return the linear layer as a function that acts on the first axis, which is that of the patches."""
        return partial(product, linear.weight.to(self.dtype), bias=linear.bias[:, None].to(self.dtype))

    def __call__(self, hidden: Tensor) -> Tensor:
        x = self.norm(hidden).flatten(1).to(self.dtype)
        x = self.narrow(gelu(self.widen(x)))
        return x.mul_(self.gate(x).softmax(0)).view_as(hidden)


class _AcrossFeatures:
    def __init__(self, block: Any, precision: str) -> None:
        self.norm = block.norm.norm
        self.widen = Dense.of(block.mlp.fc1, precision, "gelu")
        self.narrow = Dense.of(block.mlp.fc2, precision)
        self.gate = Dense.of(block.gating_block.attn_layer, precision)

    def __call__(self, hidden: Tensor) -> Tensor:
        x = self.narrow(self.widen(self.norm(hidden)))
        return self.gate(x).float().softmax(-1).mul_(x)
