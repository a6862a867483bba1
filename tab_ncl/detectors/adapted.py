"""`X+NCL`: the scoring path of `X`, with the prediction fused and the misalignment added."""

import numpy as np
import torch
from torch import Tensor

from tab_ncl.backbones import Encoding
from tab_ncl.detectors.base import State
from tab_ncl.detectors.error import ErrorDetector, Reading
from tab_ncl.detectors.windows import windows_by_end
from tab_ncl.ncl.adapter import NCL, Examples
from tab_ncl.ncl.normspace import normspace, random_directions

_PREFIX = "ncl."


class NCLDetector(ErrorDetector):
    _module: NCL | None = None

    def _fit(self, train: np.ndarray) -> State:
        settings = self.settings
        examples = self._examples(train)
        generator = torch.Generator().manual_seed(self.seed)
        z = examples.z.flatten(0, 1)
        if "N" in settings["parts"]:
            v = normspace(z, settings["k"], settings["sign"])
        else:
            v = random_directions(settings["k"], z.shape[1], generator)
        self._module = module = self._build(v, examples.z.shape[1], generator)
        if settings["head_init"] == "zero":
            for parameter in module.head.parameters():
                torch.nn.init.zeros_(parameter)
        module.fit(examples, settings["epochs"], settings["learning_rate"], settings["margin"])
        return {_PREFIX + name: tensor.numpy() for name, tensor in module.state_dict().items()}

    def _examples(self, train: np.ndarray) -> Examples:
        layout, channels = self.layout, range(train.shape[1])
        ends = layout.training_ends(len(train), self.settings["shots"], self.settings["sampling"], self.seed)
        windows, targets = [], []
        for channel in channels:
            x = self.standardiser.channel(train, channel)
            windows.append(windows_by_end(x, layout.context)[ends])
            targets.append(x.take(ends[:, None] + layout.offsets, mode="clip"))
        encoding = self.encoder.encode(np.concatenate(windows))
        loc, scale = self._head_units(encoding)
        return Examples(
            z=encoding.features.float(),
            channel=torch.tensor(channels).repeat_interleave(len(ends)),
            backbone=self.backbone_output(encoding).float(),
            target=torch.from_numpy(np.concatenate(targets)).float(),
            loc=loc.float(),
            scale=scale.float(),
        )

    def _head_units(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        if self.settings["head_units"] == "window":
            return encoding.loc, encoding.scale
        return torch.zeros_like(encoding.loc), torch.ones_like(encoding.scale)

    def _build(self, v: Tensor, patches: int, generator: torch.Generator) -> NCL:
        settings, outputs, channels = self.settings, len(self.layout.offsets), len(self.state["mean"])
        per_patch = settings["head"] == "per-patch"
        return NCL(v, patches, outputs, channels, generator, settings["parts"], settings["gate"], per_patch)

    def _restore(self, patches: int) -> NCL:
        saved = {name: torch.from_numpy(array) for name, array in self.state.items() if name.startswith(_PREFIX)}
        module = self._build(saved[_PREFIX + "v"].clone(), patches, torch.Generator())
        module.load_state_dict({name.removeprefix(_PREFIX): tensor for name, tensor in saved.items()})
        return module

    def read(self, encoding: Encoding, channel: int) -> Reading:
        if self._module is None:
            self._module = self._restore(encoding.features.shape[1])
        own, misalignment = self._module(encoding.features)
        loc, scale = self._head_units(encoding)
        return self._module.fuse(own * scale + loc, self.backbone_output(encoding), channel), misalignment

    def point_scores(self, errors: np.ndarray, oddness: np.ndarray) -> np.ndarray:
        if np.isnan(oddness).all():
            return errors
        return errors * oddness if self.settings["combine"] == "product" else errors + oddness
