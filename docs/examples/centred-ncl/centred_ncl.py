"""A variant of NCL whose directions are principal components, and whose head has weight decay."""

import torch
from torch import Tensor

from tab_ncl.adapters import NCL_SETTINGS, Adapter, Setting
from tab_ncl.adapters.kit import NCL, Examples, NCLReadout, normspace


class DecayedNCL(NCL):
    def loss(self, examples: Examples, margin: float) -> Tensor:
        return super().loss(examples, margin) + self.head.weight.square().sum()


class CentredReadout(NCLReadout):
    module_type = DecayedNCL

    def directions(self, z: Tensor, generator: torch.Generator) -> Tensor:
        return normspace(z - self.settings["centring"] * z.mean(0), self.settings["k"], "largest")


ADAPTER = Adapter(
    name="CentredNCL",
    readout=CentredReadout,
    settings=NCL_SETTINGS | {"centring": Setting(1.0, "the share of the mean patch that is taken away", low=0, high=1)},
    rivals=("{X}", "{X}+NCL"),
)
