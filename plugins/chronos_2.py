"""Chronos-2: an encoder that attends along time and across the series of a group, and fills in future patches."""

from copy import deepcopy
from typing import Any

import torch
from chronos import Chronos2Model, Chronos2Pipeline
from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.dense import sped_up
from tab_ncl.backbones.taps import Tap, layer_features
from tab_ncl_plugins.loading import load_pretrained


class Chronos2(Backbone):
    batch_size = 32

    def __init__(self, source: Source) -> None:
        super().__init__(load_pretrained(Chronos2Model, source.path), source)
        self.median = self.model.chronos_config.quantiles.index(0.5)
        self.deciles = [self.model.chronos_config.quantiles.index(level) for level in (0.1, 0.5, 0.9)]
        self.refresh()

    def refresh(self) -> None:
        """Build the fast copy of `self.model`, and tap the layer whose features were asked for."""
        # Only the encoder is sped up: rounding the forecast itself would swamp small errors.
        self.fast = deepcopy(self.model, {id(self.model.encoder): sped_up(self.model.encoder, self.source.precision)})
        encoder = self.fast.encoder
        self.layer = self.source.layer(len(encoder.block))
        if self.layer is None:
            self.encoded = Tap(encoder.final_layer_norm)
        else:  # a layer's output is read where it enters the next module, as a plain tensor
            next_modules = [*encoder.block[1:], encoder.final_layer_norm]
            self.encoded = Tap(next_modules[self.layer], entering=True)

    def _forecast(self, model: Any, windows: Tensor, channels: int = 1) -> Tensor:
        """Return the median forecast. Each `channels` consecutive windows are one group, and attend to each other."""
        groups = torch.arange(len(windows), device=windows.device) // channels
        return model(context=windows, group_ids=groups).quantile_preds[:, self.median]

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_channels(windows[:, None])

    def forward_channels(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        forecast = self._forecast(self.fast, windows.flatten(0, 1), windows.shape[1])
        features = self.encoded.value[:, :-2]  # the last two tokens are the register and the future
        if self.layer is not None:
            features = layer_features(features)
        return features, forecast

    def quantiles(self, windows: Tensor) -> Tensor:
        return self.fast(context=windows).quantile_preds[:, self.deciles, 0]

    def trainable_prediction(self, windows: Tensor) -> Tensor:
        return self._forecast(self.model, windows)

    def reference(self, windows: Tensor) -> Tensor:
        steps = self.model.chronos_config.output_patch_size
        quantiles = Chronos2Pipeline(self.model).predict(windows[:, None].cpu(), prediction_length=steps)
        return torch.cat(quantiles)[:, self.median]
