"""UniTS: prompted attention over patches of 16 points, reconstructing the window."""

from argparse import Namespace

from torch import Tensor

from tab_ncl.backbones import Backbone, Source
from tab_ncl.backbones.checkout import import_from
from tab_ncl.backbones.checkpoints import load_weights, read_checkpoint, require_complete
from tab_ncl.backbones.taps import Tap

_TASK = "anomaly_detection"
_PROMPTS = 10
_PATCH_EMBEDDING = "patch_embeddings.value_embedding.weight"
# Prompts exist only for the datasets that it was trained on. Ours are drawn with a fixed seed; the rest are never read.
_NOT_IN_CHECKPOINTS = ("prompt_tokens.", "mask_tokens.", "cls_head.")


class UniTS(Backbone):
    def __init__(self, source: Source) -> None:
        saved = read_checkpoint(source.path)
        weights = {name.removeprefix("module."): weight for name, weight in saved.get("student", saved).items()}
        require_complete(source.path, {_PATCH_EMBEDDING} - set(weights))
        width = len(weights[_PATCH_EMBEDDING])
        size = Namespace(
            d_model=width, n_heads=8, e_layers=3, prompt_num=_PROMPTS, patch_len=16, stride=16, dropout=0.0
        )
        task = {"task_name": _TASK, "dataset": "unseen", "enc_in": 1}
        model = import_from(source.checkout, "models.UniTS", ("models",)).Model(size, [["unseen", task]])
        load_weights(model, weights, source.path, _NOT_IN_CHECKPOINTS)
        super().__init__(model, source)
        self.encoded = Tap(model.blocks[-1])

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        reconstruction = self.model.anomaly_detection(windows[..., None], None, 0)
        return self.encoded.value[:, 0, _PROMPTS:], reconstruction[..., 0]

    def reference(self, windows: Tensor) -> Tensor:
        return self.model(windows[..., None], None, task_id=0, task_name=_TASK)[..., 0]
