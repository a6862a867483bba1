"""Moirai 1.x: a masked encoder whose output is a distribution. The forecast is the median of seeded samples.

The mean would need no samples, but that of the mixture's log-normal and negative-binomial parts can explode.
"""

from typing import Any

import torch
from torch import Tensor
from uni2ts.model.moirai import MoiraiForecast, MoiraiModule

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.randomness import private_random_state
from tab_ncl.backbones.taps import Tap

_PATCH = 32  # the smallest that was trained on hourly and finer data
_HORIZON = 16
_SAMPLES = 1001  # an odd number, so that the median is one of them
_REFERENCE_SAMPLES = 20_001  # far more, so that the check sees only the forecast's own sampling error


class Moirai(Backbone):
    batch_size = 1  # so that a window's samples do not depend on the windows beside it
    tolerance = 0.25  # the vendor's own call draws other samples

    def __init__(self, source: Source) -> None:
        model = MoiraiModule.from_pretrained(str(source.path))
        load_weights(model, read_checkpoint(source.path / "model.safetensors"), source.path)  # it ignores missing ones
        super().__init__(model, source)
        self.encoded = Tap(model.encoder)

    def _forecaster(self, windows: Tensor) -> tuple[Any, tuple[Tensor, ...]]:
        """Return the vendor's forecaster for windows of this length, and the inputs that it takes."""
        forecaster = MoiraiForecast(
            module=self.model,
            prediction_length=_HORIZON,
            context_length=windows.shape[1],
            patch_size=_PATCH,
            target_dim=1,
            feat_dynamic_real_dim=0,
            past_feat_dynamic_real_dim=0,
        )
        observed = torch.ones_like(windows, dtype=torch.bool)
        return forecaster, (windows[..., None], observed[..., None], ~observed)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        forecaster, inputs = self._forecaster(windows)
        with private_random_state():
            samples = forecaster(*inputs, num_samples=_SAMPLES)
        return self.encoded.value[:, :-1], samples.median(1).values  # the last token is the one to forecast

    def reference(self, windows: Tensor) -> Tensor:
        forecaster, inputs = self._forecaster(windows)
        return forecaster(*inputs, num_samples=_REFERENCE_SAMPLES).median(1).values
