"""Aurora: a transformer guided by a picture of the window, which forecasts by flow matching from noise."""

import torch
from aurora.configuration_aurora import AuroraConfig
from aurora.modeling_aurora import AuroraForPrediction
from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.randomness import private_random_state
from tab_ncl.backbones.taps import Tap
from tab_ncl_plugins.loading import refuse_transformers

_SAMPLING = {"max_output_length": 48, "inference_token_len": 48, "num_samples": 20}


class Aurora(Backbone):
    batch_size = 1  # it folds the picture at a period chosen from the whole batch

    def __init__(self, source: Source) -> None:
        refuse_transformers("Aurora", ("5.",), "it renamed the weights of the picture encoder")
        model = AuroraForPrediction(AuroraConfig.from_json_file(source.path / "config.json"))
        weights = read_checkpoint(source.path / "model.safetensors")
        load_weights(model, weights, source.path, unused=("model.TextEncoder", "model.TextGuider"))
        super().__init__(model, source)
        self.encoded = Tap(model.model.enc_layers[-1])

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        with private_random_state():
            output = self.model(input_ids=windows, return_dict=True, **_SAMPLING)
        return self.encoded.value, output.logits.mean(1)

    def reference(self, windows: Tensor) -> Tensor:
        forecasts = []
        for window in windows.split(1):
            with private_random_state():
                forecasts.append(self.model.generate(inputs=window, **_SAMPLING))
        return torch.cat(forecasts).mean(1)
