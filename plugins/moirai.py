"""Moirai 1.x: a masked encoder whose output is a distribution. The forecast is its mean, so nothing is sampled."""

from typing import Any

import torch
from torch import Tensor
from uni2ts.model.moirai import MoiraiForecast, MoiraiModule

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.taps import Tap

_PATCH = 16
_REFERENCE_SAMPLES = 20_000


class Moirai(Backbone):
    tolerance = 0.1  # the vendor's own call samples

    def __init__(self, source: Source) -> None:
        model = MoiraiModule.from_pretrained(str(source.path))
        load_weights(model, read_checkpoint(source.path / "model.safetensors"), source.path)  # it ignores missing ones
        super().__init__(model, source)
        self.encoded = Tap(model.encoder)

    def _forecaster(self, windows: Tensor) -> tuple[Any, tuple[Tensor, ...]]:
        forecaster = MoiraiForecast(
            module=self.model,
            prediction_length=_PATCH,
            context_length=windows.shape[1],
            patch_size=_PATCH,
            target_dim=1,
            feat_dynamic_real_dim=0,
            past_feat_dynamic_real_dim=0,
        )
        observed = torch.ones_like(windows, dtype=torch.bool)
        return forecaster, (windows[..., None], observed[..., None], ~observed)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        forecaster, inputs = self._forecaster(windows)
        mean = forecaster._get_distr(_PATCH, *inputs).mean
        return self.encoded.value[:, :-1], mean[:, -1, :_PATCH]  # the last token is the one to forecast

    def reference(self, windows: Tensor) -> Tensor:
        forecaster, inputs = self._forecaster(windows)
        return forecaster(*inputs, num_samples=_REFERENCE_SAMPLES).mean(1)
