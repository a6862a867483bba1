"""ROSE: a patch transformer with a register of domains, as its zero-shot script builds it."""

from torch import Tensor, nn

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkout import import_from
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint
from tab_ncl.backbones.taps import Tap

_PATCHES = 8
_PATCH = 64  # points
ARCHITECTURE = {
    "c_in": 1,
    "target_dim": 96,
    "patch_len": _PATCH,
    "stride": _PATCH,
    "num_patch": _PATCHES,
    "n_embedding": 128,
    "num_slots": 8,
    "d_ff": 512,
    "act": "relu",
    "head_type": "prediction",
    "res_attention": False,
}


class Rose(Backbone):
    def __init__(self, source: Source) -> None:
        model = import_from(source.checkout, "src.models.ROSE_predict", ("src",)).ROSE(**ARCHITECTURE)
        # These two are most of the model, and neither reaches a forecast.
        model.backbone_2 = nn.Identity()
        model.encoder_predict = nn.Identity()
        saved = read_checkpoint(source.path)
        load_weights(model, saved.get("model", saved), source.path)
        super().__init__(model, source)
        self.encoded = Tap(model.head_96, entering=True)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        forecast = self.model(windows.reshape(-1, _PATCHES, 1, _PATCH))[0]
        return self.encoded.value[:, 0].mT, forecast[..., 0]

    def reference(self, windows: Tensor) -> Tensor:
        normaliser = import_from(self.source.checkout, "src.models.layers.revin", ("src",)).RevIN(1, affine=False)
        patches = normaliser(windows[..., None], "norm").unfold(1, _PATCH, _PATCH)
        return normaliser(self.model(patches)[0], "denorm")[..., 0]
