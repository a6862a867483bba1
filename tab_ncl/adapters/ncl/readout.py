"""`X+NCL`: the scoring path of `X`, with the prediction fused and the misalignment added."""

import numpy as np
import torch
from torch import Tensor

from tab_ncl.adapters.ncl.module import NCL, Examples
from tab_ncl.adapters.ncl.normspace import normspace, random_directions
from tab_ncl.adapters.readout import Reading, Readout, Shots, Weights
from tab_ncl.backbones.base import Encoding


class NCLReadout(Readout):
    """NCL as a readout: it fits the `NCL` module on the shots, and fuses its prediction with the backbone's.

    Attributes:
        module_type: A variant names its own subclass of `NCL` here, to change the loss, the fusion or the misalignment.
        module: The fitted module.
    """

    module_type = NCL
    module: NCL

    def directions(self, z: Tensor, generator: torch.Generator) -> Tensor:
        """Return orthonormal directions (k, d) from the training patches z (N, d)."""
        if "N" in self.settings["parts"]:
            return normspace(z, self.settings["k"], self.settings["sign"])
        return random_directions(self.settings["k"], z.shape[1], generator)

    def fit(self, shots: Shots) -> Weights:
        settings = self.settings
        examples = self._examples(shots)
        generator = torch.Generator().manual_seed(self.seed)
        v = self.directions(examples.z.flatten(0, 1), generator)
        module = self._build(v, patches=examples.z.shape[1], channels=len(shots.windows), generator=generator)
        if settings["head_init"] == "zero":
            for parameter in module.head.parameters():
                torch.nn.init.zeros_(parameter)
        if settings["epochs"] and settings["parts"] != "N":
            self.trainable_parameters = sum(weight.numel() for weight in module.parameters() if weight.requires_grad)
        module.fit(examples, settings["epochs"], settings["learning_rate"], settings["margin"])
        module.transform.freeze(module.v)
        self.module = module
        return {name: tensor.numpy() for name, tensor in module.state_dict().items()}

    def restore(self, weights: Weights) -> None:
        saved = {name: torch.from_numpy(array) for name, array in weights.items()}
        patches = saved["head.weight"].shape[1] // saved["v"].shape[1]
        self.module = self._build(saved["v"].clone(), patches, len(saved["gate"]), torch.Generator())
        self.module.load_state_dict(saved)
        self.module.requires_grad_(False)
        self.module.transform.freeze(self.module.v)

    def read(self, encoding: Encoding, channel: Tensor | int) -> Reading:
        own, misalignment = self.module(encoding.features)
        loc, scale = self._head_units(encoding)
        return self.module.fuse(own * scale + loc, self.backbone_output(encoding), channel), misalignment

    def point_scores(self, errors: np.ndarray, window_scores: np.ndarray) -> np.ndarray:
        if np.isnan(window_scores).all():
            return errors
        if self.settings["combine"] == "product":
            return errors * window_scores
        return errors + window_scores

    def _examples(self, shots: Shots) -> Examples:
        """Encode the training windows, and gather all that NCL's loss needs of them."""
        channels, count, outputs = shots.targets.shape
        encoding = self.encode_shots(shots)
        loc, scale = self._head_units(encoding)
        return Examples(
            z=encoding.features.float(),
            channel=torch.arange(channels).repeat_interleave(count),
            backbone=self.backbone_output(encoding).float(),
            target=torch.from_numpy(shots.targets.reshape(-1, outputs)).float(),
            loc=loc.float(),
            scale=scale.float(),
        )

    def _head_units(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """Return the offset and the scale, each (B, 1), that turn the head's output into the series' units."""
        if self.settings["head_units"] == "window":
            return encoding.loc, encoding.scale
        return torch.zeros_like(encoding.loc), torch.ones_like(encoding.scale)

    def _build(self, v: Tensor, patches: int, channels: int, generator: torch.Generator) -> NCL:
        settings = self.settings
        outputs = len(self.layout.offsets)
        per_patch = settings["head"] == "per-patch"
        return self.module_type(
            v, patches, outputs, channels, generator, settings["parts"], settings["gate"], per_patch
        )
