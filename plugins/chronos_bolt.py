"""Chronos-Bolt: a T5 encoder over patches of 16 points, and one decoder step that gives every quantile."""

from typing import Any

import torch
from chronos.chronos_bolt import ChronosBoltModelForForecasting, ChronosBoltPipeline
from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.dense import Dense
from tab_ncl_plugins.loading import load_pretrained
from tab_ncl_plugins.t5_layers import DecoderStep, EncoderLayer, unit_rms


class ChronosBolt(Backbone):
    batch_size = 128

    def __init__(self, source: Source) -> None:
        super().__init__(load_pretrained(ChronosBoltModelForForecasting, source.path), source)
        model, precision = self.model, source.precision
        config = model.chronos_config
        self.patch = config.input_patch_size
        self.register = model.shared.weight[model.config.reg_token_id]
        self.embed_patches = _Residual(model.input_patch_embedding, slice(None), precision)
        self.encoder = [EncoderLayer(block, precision) for block in model.encoder.block]
        self.decoder = [DecoderStep(block, precision) for block in model.decoder.block]
        median = config.quantiles.index(0.5) * config.prediction_length
        # float32 whatever the precision: rounding the forecast itself would swamp small errors.
        self.head = _Residual(model.output_patch_embedding, slice(median, median + config.prediction_length), "float32")

    def _encode(self, windows: Tensor) -> Tensor:
        patches = windows.unflatten(1, (-1, self.patch))
        tokens = self.embed_patches(torch.cat([patches, torch.ones_like(patches)], 2))
        hidden = torch.cat([tokens, self.register.to(tokens.dtype).expand(len(tokens), 1, -1)], 1)
        length = hidden.shape[1]
        bias = self.model.encoder.block[0].layer[0].SelfAttention.compute_bias(length, length)
        for layer in self.encoder:
            hidden = layer(hidden, bias)
        return unit_rms(hidden) * self.model.encoder.final_layer_norm.weight.to(hidden.dtype)

    def embed(self, windows: Tensor) -> Tensor:
        return self._encode(windows)[:, :-1] if self.source.tap == "encoder" else self.forward(windows)[0]

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        encoded = self._encode(windows)
        hidden = self.model.shared.weight[self.model.config.decoder_start_token_id].repeat(len(windows), 1)
        memory = encoded.float()
        for step in self.decoder:
            hidden = step(hidden, memory)
        hidden = self.model.decoder.final_layer_norm(hidden)
        features = encoded[:, :-1] if self.source.tap == "encoder" else hidden[:, None]
        return features, self.head(hidden)

    def reference(self, windows: Tensor) -> Tensor:
        quantiles = ChronosBoltPipeline(self.model).predict(windows)
        return quantiles[:, self.model.chronos_config.quantiles.index(0.5)]


class _Residual:
    """Bolt's input or output block, cut down to the outputs in `rows`."""

    def __init__(self, block: Any, rows: slice, precision: str) -> None:
        self.hidden = Dense.of(block.hidden_layer, precision, "relu")
        self.output = Dense(block.output_layer.weight[rows], block.output_layer.bias[rows], precision)
        self.skip = Dense(block.residual_layer.weight[rows], block.residual_layer.bias[rows], precision)

    def __call__(self, x: Tensor) -> Tensor:
        return self.output(self.hidden(x)).add_(self.skip(x))
