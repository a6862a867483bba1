"""Chronos-Bolt: a T5 encoder over patches of 16 points, and one decoder step that gives every quantile.

It runs straight from the checkpoint's tensors: importing the vendor's library would take longer than most series do.
"""

import json
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkpoints import read_checkpoint
from tab_ncl.backbones.dense import Dense
from tab_ncl.backbones.randomness import private_random_state
from tab_ncl.backbones.taps import layer_features
from tab_ncl.errors import TabNclError
from tab_ncl_plugins.loading import NamedTensors, load_pretrained
from tab_ncl_plugins.t5_layers import DecoderStep, EncoderLayer, position_bias, unit_rms


class ChronosBolt(Backbone):
    """Our own forward pass over Bolt's tensors. The vendor's model is loaded only to train or to check it."""

    batch_size = 128

    def __init__(self, source: Source) -> None:
        self.source = source
        self.config = json.loads((source.path / "config.json").read_bytes())
        found = self.config.get("architectures")
        if found != ["ChronosBoltModelForForecasting"]:
            raise TabNclError(f"Chronos takes a Chronos-Bolt checkpoint, but {source.path} holds {found}.")
        self.patch = self.config["chronos_config"]["input_patch_size"]
        levels = self.config["chronos_config"]["quantiles"]
        self.median = levels.index(0.5)
        self.deciles = [levels.index(level) for level in (0.1, 0.5, 0.9)]
        self._build(read_checkpoint(source.path / "model.safetensors"))

    @cached_property
    def model(self) -> Any:
        with private_random_state():
            from chronos.chronos_bolt import ChronosBoltModelForForecasting

            model = load_pretrained(ChronosBoltModelForForecasting, self.source.path)
        return model.to(self.source.device).eval().requires_grad_(False)

    def refresh(self) -> None:
        self._build(self.model.state_dict())

    def _build(self, tensors: dict[str, Tensor]) -> None:
        """Make the layers of the forward pass from the checkpoint's tensors."""
        config = self.config
        precision = self.source.precision
        heads = config["num_heads"]
        on_device = {name: tensor.to(self.source.device).float() for name, tensor in tensors.items()}
        weights = NamedTensors(on_device, self.source.path)

        self.embed_patches = _Residual(weights.under("input_patch_embedding"), slice(None), precision)
        self.register = weights["shared.weight"][config["reg_token_id"]]
        self.positions = weights["encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        blocks = [weights.under(f"encoder.block.{number}") for number in range(config["num_layers"])]
        self.encoder = [EncoderLayer(block, heads, precision) for block in blocks]
        self.encoder_gain = weights["encoder.final_layer_norm.weight"]
        self.layer = self.source.layer(len(self.encoder))

        self.start = weights["shared.weight"][config["decoder_start_token_id"]]
        blocks = [weights.under(f"decoder.block.{number}") for number in range(config["num_decoder_layers"])]
        self.decoder = [DecoderStep(block, heads, precision) for block in blocks]
        self.decoder_gain = weights["decoder.final_layer_norm.weight"]

        # The output block gives all steps of the first quantile, then those of the second, and so on. It is float32
        # whatever the precision, because rounding the forecast itself would swamp small errors.
        output = weights.under("output_patch_embedding")
        steps = config["chronos_config"]["prediction_length"]
        self.head = _Residual(output, slice(self.median * steps, (self.median + 1) * steps), "float32")
        self.next_point = _Residual(output, [quantile * steps for quantile in self.deciles], "float32")

    def _encode(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the encoder's output, and the patches' features."""
        patches = windows.unflatten(1, (-1, self.patch))
        tokens = self.embed_patches(torch.cat([patches, torch.ones_like(patches)], 2))
        hidden = torch.cat([tokens, self.register.to(tokens.dtype).expand(len(tokens), 1, -1)], 1)
        bias = position_bias(self.positions, hidden.shape[1], self.config["relative_attention_max_distance"])
        for number, layer in enumerate(self.encoder):
            hidden = layer(hidden, bias)
            if number == self.layer:
                tapped = layer_features(hidden)
        encoded = unit_rms(hidden) * self.encoder_gain.to(hidden.dtype)
        features = encoded if self.layer is None else tapped
        return encoded, features[:, :-1]  # the last token is the register, and no patch

    def embed(self, windows: Tensor) -> Tensor:
        if self.source.tap == "decoder":
            return self.forward(windows)[0]
        _, features = self._encode(windows)
        return features

    def _decode(self, encoded: Tensor) -> Tensor:
        hidden = self.start.repeat(len(encoded), 1)
        memory = encoded.float()
        for step in self.decoder:
            hidden = step(hidden, memory)
        return unit_rms(hidden) * self.decoder_gain

    def quantiles(self, windows: Tensor) -> Tensor:
        return self.next_point(self._decode(self._encode(windows)[0]))

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        encoded, features = self._encode(windows)
        hidden = self._decode(encoded)
        if self.source.tap == "decoder":
            features = hidden[:, None]
        return features, self.head(hidden)

    def trainable_prediction(self, windows: Tensor) -> Tensor:
        return self.model(context=windows).quantile_preds[:, self.median]

    def reference(self, windows: Tensor) -> Tensor:
        from chronos.chronos_bolt import ChronosBoltPipeline

        return ChronosBoltPipeline(self.model).predict(windows)[:, self.median]


class _Residual:
    """Bolt's input or output block, cut down to the outputs in `rows`."""

    def __init__(self, block: NamedTensors, rows: slice | list[int], precision: str) -> None:
        self.hidden = Dense(block["hidden_layer.weight"], block["hidden_layer.bias"], precision, "relu")
        self.output = Dense(block["output_layer.weight"][rows], block["output_layer.bias"][rows], precision)
        self.skip = Dense(block["residual_layer.weight"][rows], block["residual_layer.bias"][rows], precision)

    def __call__(self, x: Tensor) -> Tensor:
        return self.output(self.hidden(x)).add_(self.skip(x))
