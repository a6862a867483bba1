"""Time-MoE: a causal mixture of experts with a token for each point. Its code comes with its checkpoint."""

from torch import Tensor
from transformers import AutoConfig, AutoModelForCausalLM

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.taps import Tap
from tab_ncl_plugins.loading import refuse_transformers

_HORIZON = 8


class TimeMoE(Backbone):
    batch_size = 16

    def __init__(self, source: Source) -> None:
        refuse_transformers("Time-MoE", ("5.11.", "5.12."), "its code is reported to be broken there")
        # The user has consented by now. Building first and loading after keeps the rotary tables, which are not saved.
        config = AutoConfig.from_pretrained(str(source.path), trust_remote_code=True)
        model = AutoModelForCausalLM.from_config(config, trust_remote_code=True).float()
        load_weights(model, read_checkpoint(source.path / "model.safetensors"), source.path)
        super().__init__(model, source)
        self.head = model.lm_heads[config.horizon_lengths.index(_HORIZON)]
        self.encoded = Tap(model.model.norm)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        self.model.model(input_ids=windows[..., None], use_cache=False)  # its cache fails on current transformers
        return self.encoded.value, self.head(self.encoded.value[:, -1])

    def reference(self, windows: Tensor) -> Tensor:
        output = self.model(input_ids=windows[..., None], use_cache=False, max_horizon_length=_HORIZON)
        return output.logits[:, -1]
