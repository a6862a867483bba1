"""SEMPO: a patch transformer over frequency bands, with a mixture of prompts. It reconstructs and forecasts."""

from argparse import Namespace

import torch
from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkout import import_from
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.taps import Tap

ARCHITECTURE = Namespace(
    head_type="prediction",
    data="CI",
    c_in=1,
    seq_len=512,
    pred_len=96,
    label_len=48,
    patch_len=64,
    stride=64,
    d_model=256,
    e_layers=3,
    d_layers=3,
    domain_len=128,
    horizon_lengths=[1, 96, 192, 336, 720],
)
_HEAD = ARCHITECTURE.horizon_lengths.index(96)


class Sempo(Backbone):
    batch_size = 1  # it reshapes its prompts across the batch, which mixes windows

    def __init__(self, source: Source) -> None:
        model = import_from(source.checkout, "models.SEMPO", ("models", "layers")).Model(ARCHITECTURE)
        load_weights(model, read_checkpoint(source.path), source.path)
        super().__init__(model, source)
        self.decoded = Tap(model.decoder)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        forecasts, reconstruction = self.model(windows[..., None], None, None, None)
        return self.decoded.value[:, 0].mT, torch.cat([reconstruction, forecasts[_HEAD]], 1)[..., 0]

    def reference(self, windows: Tensor) -> Tensor:
        predictions = []
        for window in windows:
            forecasts, reconstruction = self.model(window[None, :, None], None, None, None)
            predictions.append(torch.cat([reconstruction, forecasts[_HEAD]], 1))
        return torch.cat(predictions)[..., 0]
