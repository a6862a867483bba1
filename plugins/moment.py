"""MOMENT: a T5 encoder that reconstructs patches of 8 points."""

import json

import torch
from momentfm import MOMENTPipeline
from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.taps import Tap


class Moment(Backbone):
    batch_size = 16

    def __init__(self, source: Source) -> None:
        config = json.loads((source.path / "config.json").read_bytes())
        model = MOMENTPipeline(config, model_kwargs={"task_name": "reconstruction"})
        # The encoder is fed patches, so its table of word embeddings is never read.
        load_weights(model, read_checkpoint(source.path / "model.safetensors"), source.path, ("encoder.embed_tokens",))
        super().__init__(model, source)
        self.encoded = Tap(model.head, entering=True)  # the features are what the reconstruction head is given

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        observed = torch.ones_like(windows)  # without a mask of its own, it hides patches at random
        output = self.model(x_enc=windows[:, None], input_mask=observed, mask=observed)
        return self.encoded.value[:, 0], output.reconstruction[:, 0]

    def reference(self, windows: Tensor) -> Tensor:
        return self.model.reconstruct(x_enc=windows[:, None], input_mask=torch.ones_like(windows)).reconstruction[:, 0]
