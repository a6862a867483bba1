"""TSPulse: mixer layers over time patches, frequency patches and registers. It reconstructs and forecasts."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from tsfm_public.models.tspulse import TSPulseForReconstruction

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.taps import Tap, layer_features
from tab_ncl_plugins.loading import load_pretrained
from tab_ncl_plugins.mixer_layers import Mixer


class TSPulse(Backbone):
    batch_size = 64

    def __init__(self, source: Source) -> None:
        # Any other mask type hides random patches, even in evaluation mode.
        super().__init__(load_pretrained(TSPulseForReconstruction, source.path, mask_type="user"), source)
        self.refresh()

    def refresh(self) -> None:
        """Build the fast copy of `self.model`, and tap the layer whose features were asked for."""
        self.fast = deepcopy(self.model)
        blocks = [module for module in self.fast.modules() if type(module).__name__ == "TSPulseBlock"]
        encoder = blocks[0]
        layer = self.source.layer(len(encoder.mixers))
        for block in blocks:
            # One stack of all the layers is faster, but a tap needs a module for each layer.
            stacks = [block.mixers] if layer is None else [[each] for each in block.mixers]
            block.mixers = nn.ModuleList([_OneChannel(Mixer(stack, self.source.precision)) for stack in stacks])
        self.tap = None if layer is None else Tap(encoder.mixers[layer])
        config = self.model.config
        self.time_patches = config.context_length // config.patch_length
        self.width = config.d_model

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        output = self.fast(windows[..., None], return_loss=False)
        return self._features(output.backbone_hidden_state), _prediction(output)

    def embed(self, windows: Tensor) -> Tensor:
        return self._features(self.fast.backbone(windows[..., None]).last_hidden_state)

    def _features(self, last: Tensor) -> Tensor:
        """Return the time patches' features, from the tapped layer or else from the encoder's `last` output."""
        tokens = layer_features(self.tap.value) if self.tap else last
        return tokens.reshape(len(last), -1, self.width)[:, : self.time_patches]

    def trainable_prediction(self, windows: Tensor) -> Tensor:
        return self.reference(windows)

    def reference(self, windows: Tensor) -> Tensor:
        return _prediction(self.model(windows[..., None], return_loss=False))


def _prediction(output: Any) -> Tensor:
    return torch.cat([output.reconstruction_outputs, output.forecast_output], 1)[..., 0]


class _OneChannel(nn.Module):
    """A `Mixer` in the place of the vendor's layers, whose input has an axis for channels."""

    def __init__(self, mixer: Mixer) -> None:
        super().__init__()
        self.mixer = mixer

    def forward(self, hidden: Tensor) -> Tensor:
        return self.mixer(hidden[:, 0])[:, None].contiguous()
