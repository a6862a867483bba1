"""TimesFM 2.5: a causal transformer over patches of 32 points."""

import torch
from timesfm.timesfm_2p5.timesfm_2p5_torch import TimesFM_2p5_200M_torch_module
from timesfm.torch.util import revin
from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.dense import sped_up
from tab_ncl.backbones.taps import layer_features

# The model's output 0 is the mean, and outputs 1 to 9 are the deciles.
_MEDIAN = 5
_DECILES = [1, 5, 9]


class TimesFM(Backbone):
    batch_size = 128

    def __init__(self, source: Source) -> None:
        model = TimesFM_2p5_200M_torch_module()
        load_weights(model, read_checkpoint(source.path / "model.safetensors"), source.path)
        super().__init__(model, source)
        self.refresh()

    def refresh(self) -> None:
        self.layers = sped_up(self.model.stacked_xf, self.source.precision)
        self.layer = self.source.layer(len(self.layers))

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        hidden, quantiles = self._run(self.layers, windows)
        return hidden, quantiles[..., _MEDIAN]

    def quantiles(self, windows: Tensor) -> Tensor:
        return self._run(self.layers, windows)[1][:, 0, _DECILES]

    def trainable_prediction(self, windows: Tensor) -> Tensor:
        return self._run(self.model.stacked_xf, windows)[1][..., _MEDIAN]

    def _run(self, layers: torch.nn.ModuleList, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Return the features (B, patches, width) and the forecast (B, steps, outputs), by way of those `layers`."""
        # Each patch is normalised by everything up to its own end.
        prefixes = [windows[:, :end] for end in range(self.model.p, windows.shape[1] + 1, self.model.p)]
        mean = torch.stack([prefix.mean(1) for prefix in prefixes], 1)
        deviation = torch.stack([prefix.std(1, correction=0) for prefix in prefixes], 1)
        patches = revin(windows.unflatten(1, (-1, self.model.p)), mean, deviation)
        hidden = self.model.tokenizer(torch.cat([patches, torch.zeros_like(patches)], 2))
        for number, layer in enumerate(layers):
            hidden, _ = layer(hidden, torch.zeros_like(mean, dtype=torch.bool), None)
            if number == self.layer:
                tapped = layer_features(hidden)
        quantiles = self.model.output_projection_point(hidden[:, -1]).unflatten(1, (self.model.o, -1))
        features = hidden if self.layer is None else tapped
        return features, quantiles * deviation[:, -1:, None] + mean[:, -1:, None]

    def reference(self, windows: Tensor) -> Tensor:
        padding = torch.zeros_like(windows, dtype=torch.bool)
        return self.model.decode(self.model.o, windows, padding)[0][:, -1, :, _MEDIAN]
