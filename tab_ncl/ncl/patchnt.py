"""PatchNT (section 4.3). View i of a patch is z + a_i v_i, so only the steps a are ever computed."""

import torch
from torch import Tensor, nn


def seeded_linear(inputs: int, outputs: int, generator: torch.Generator) -> nn.Linear:
    """A linear layer with PyTorch's default initialisation, drawn from `generator` and not the global one."""
    layer = nn.Linear(inputs, outputs, device="meta")
    layer.weight, layer.bias = (
        nn.Parameter((2 * torch.rand(shape, generator=generator) - 1) * inputs**-0.5)
        for shape in (layer.weight.shape, layer.bias.shape)
    )
    return layer


class PatchNT(nn.Module):
    def __init__(self, d: int, k: int, generator: torch.Generator) -> None:
        super().__init__()
        self.alpha = seeded_linear(d, k, generator)
        self.beta = seeded_linear(d, k, generator)

    def forward(self, z: Tensor, p: Tensor) -> Tensor:
        """Eqs. 4 and 5: steps (..., k) for patches z (..., d) with projections p (..., k)."""
        return 2 * self.beta(z).sigmoid() * (self.alpha(z).sigmoid() - p)


class RandomAffine(nn.Module):
    """The ablation's stand-in for PatchNT: view i is a fixed random affine map, z + (w_i.z + b_i) v_i."""

    def __init__(self, d: int, k: int, generator: torch.Generator) -> None:
        super().__init__()
        self.step = seeded_linear(d, k, generator).requires_grad_(False)

    def forward(self, z: Tensor, p: Tensor) -> Tensor:
        return self.step(z)
