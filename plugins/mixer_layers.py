"""The mixer layer that TTM and TSPulse share, for inference."""

from copy import deepcopy
from typing import Any

from torch import Tensor, nn

from tab_ncl.backbones.dense import Dense


class _GatedMlp:
    def __init__(self, block: Any, precision: str) -> None:
        self.widen = Dense.of(block.mlp.fc1, precision, "gelu")
        self.narrow = Dense.of(block.mlp.fc2, precision)
        self.gate = Dense.of(block.gating_block.attn_layer, precision)
        self.norm = deepcopy(block.norm.norm)

    def __call__(self, x: Tensor) -> Tensor:
        x = self.narrow(self.widen(x))
        return x.mul_(self.gate(x).softmax(-1))


class MixerLayer(nn.Module):
    """Mixes (..., patches, width) across patches, then across features."""

    def __init__(self, layer: Any, precision: str) -> None:
        super().__init__()
        self.patches = _GatedMlp(layer.patch_mixer, precision)
        self.features = _GatedMlp(layer.feature_mixer, precision)

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden + self.patches(self.patches.norm(hidden).mT.contiguous()).mT
        return hidden.add_(self.features(self.features.norm(hidden)))
