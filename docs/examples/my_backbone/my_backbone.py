from chronos import BaseChronosPipeline
from torch import Tensor

from tab_ncl.backbones import Backbone, BackboneSpec, Source


class Mine(Backbone):
    def __init__(self, source: Source) -> None:
        self.pipeline = BaseChronosPipeline.from_pretrained(str(source.path))
        super().__init__(self.pipeline.model, source)  # freezes it, and moves it to the device

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Normalised windows (B, L) to features (B, patches, width) and a forecast (B, max_horizon)."""
        tokens = self.model.encode(windows)[0]
        return tokens[:, :-1], self.model(windows).quantile_preds[:, 4]

    def reference(self, windows: Tensor) -> Tensor:
        """The forecast by the vendor's own call, for the check to compare with."""
        return self.pipeline.predict(windows)[:, 4]


MINE = BackboneSpec(
    name="Mine",
    load=Mine,
    checkpoint="amazon/chronos-bolt-tiny",
    licence="Apache-2.0",
    context=64,
    context_step=16,
    max_horizon=64,
)
