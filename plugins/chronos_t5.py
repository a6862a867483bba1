"""The first Chronos: T5 over a token for each point. The forecast is the likeliest next token, not a sample."""

import torch
from chronos import ChronosConfig, ChronosModel, ChronosPipeline
from torch import Tensor
from transformers import T5ForConditionalGeneration

from tab_ncl.backbones import Backbone, Source
from tab_ncl_plugins.loading import load_pretrained


class ChronosT5(Backbone):
    batch_size = 16

    def __init__(self, source: Source) -> None:
        super().__init__(load_pretrained(T5ForConditionalGeneration, source.path), source)
        self.config = ChronosConfig(**self.model.config.chronos_config)
        self.tokenizer = self.config.create_tokenizer()

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        tokens, _, scale = self.tokenizer.context_input_transform(windows.cpu())
        tokens = tokens.to(windows.device)
        start = torch.full_like(tokens[:, :1], self.model.config.decoder_start_token_id)
        output = self.model(input_ids=tokens, decoder_input_ids=start, use_cache=False)
        logits = output.logits[:, -1]
        logits[:, self.config.eos_token_id] = -torch.inf
        forecast = self.tokenizer.output_transform(logits.argmax(1).cpu()[:, None, None], scale)[:, 0]
        return output.encoder_last_hidden_state[:, : windows.shape[1]], forecast

    def reference(self, windows: Tensor) -> Tensor:
        pipeline = ChronosPipeline(self.tokenizer, ChronosModel(self.config, self.model))
        return pipeline.predict(windows.cpu(), prediction_length=1, num_samples=1, top_k=1)[:, 0]
