"""Tiny Time Mixer: mixer layers over 8 patches, at three resolutions."""

from torch import Tensor
from torch.nn.functional import pad
from tsfm_public.models.tinytimemixer import TinyTimeMixerForPrediction

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.dense import Dense
from tab_ncl.backbones.taps import layer_features
from tab_ncl_plugins.loading import load_pretrained
from tab_ncl_plugins.mixer_layers import Mixer


class TinyTimeMixer(Backbone):
    batch_size = 128

    def __init__(self, source: Source) -> None:
        super().__init__(load_pretrained(TinyTimeMixerForPrediction, source.path), source)
        self.refresh()

    def refresh(self) -> None:
        """Build the fast forward pass from the weights that `self.model` now has."""
        model = self.model
        precision = self.source.precision
        self.config = model.config
        encoder = model.backbone.encoder
        self.embed_patches = Dense.of(encoder.patcher, "float32")
        self.levels = [
            (level.adaptive_patch_factor, Mixer(level.mixer_layers, precision))
            for level in encoder.mlp_mixer_encoder.mixers
        ]
        self.layer = self.source.layer(len(self.levels))
        self.adapter = Dense.of(model.decoder.adapter, "float32")
        self.decoder = Mixer(model.decoder.decoder_block.mixers, precision)
        self.head = Dense.of(model.head.base_forecast_block, "float32")

    def _encode(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the encoder's output, and the features. Each resolution counts as a layer."""
        windows = pad(windows, (self.config.context_length - windows.shape[1], 0))
        hidden = self.embed_patches(windows.unflatten(1, (-1, self.config.patch_length)))
        count, patches, width = hidden.shape
        for number, (factor, mixer) in enumerate(self.levels):
            hidden = mixer(hidden.reshape(count, patches * factor, -1)).reshape(count, patches, width)
            if number == self.layer:
                tapped = layer_features(hidden)
        features = hidden if self.layer is None else tapped
        return hidden, features

    def embed(self, windows: Tensor) -> Tensor:
        if self.source.tap == "decoder":
            return self.forward(windows)[0]
        _, features = self._encode(windows)
        return features

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        encoded, features = self._encode(windows)
        hidden = self.decoder(self.adapter(encoded))
        if self.source.tap == "decoder":
            features = hidden
        return features, self.head(hidden.flatten(1))

    def trainable_prediction(self, windows: Tensor) -> Tensor:
        return self.reference(pad(windows, (self.config.context_length - windows.shape[1], 0)))

    def reference(self, windows: Tensor) -> Tensor:
        return self.model(windows[..., None], return_loss=False).prediction_outputs[..., 0]
