"""PatchNT (section 4.3). View i of a patch is z + a_i v_i, so only the steps a are ever computed."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tab_ncl.backbones.dense import Dense


def seeded_linear(inputs: int, outputs: int, generator: torch.Generator) -> nn.Linear:
    """Return a linear layer with PyTorch's default initialisation, drawn from `generator` and not the global one."""

    def uniform(*shape: int) -> nn.Parameter:
        return nn.Parameter((2 * torch.rand(shape, generator=generator) - 1) * inputs**-0.5)

    layer = nn.Linear(inputs, outputs, device="meta")  # on this device it draws no numbers of its own
    layer.weight = uniform(outputs, inputs)
    layer.bias = uniform(outputs)
    return layer


class _Projection(nn.Module):
    """A base for modules that apply the directions and their own linear layers to each patch, in one matrix product."""

    def project(self, z: Tensor, v: Tensor, *layers: nn.Linear) -> tuple[Tensor, ...]:
        """Return the projections (eq. 3) of z (N, d) on v (k, d), and then each layer's output. Each is (k, N)."""
        packed = vars(self).get("packed")
        if packed:
            return packed(z).T.contiguous().split(len(v))
        weight, bias = _stacked(v, layers)
        return torch.addmm(bias[:, None], weight, z.T).split(len(v))

    def freeze(self, v: Tensor) -> None:
        """Move to a kernel that is twice as fast, but has no gradient."""
        vars(self)["packed"] = Dense(*_stacked(v, list(self.children())), "float32")  # kept out of the saved weights


def _stacked(v: Tensor, layers: Sequence[Any]) -> tuple[Tensor, Tensor]:
    """Return the weight and bias of one linear layer that computes the projections on v and each of the `layers`."""
    weight = torch.cat([v, *(layer.weight for layer in layers)])
    return weight, torch.cat([v.new_zeros(len(v)), *(layer.bias for layer in layers)])


class PatchNT(_Projection):
    """Moves a patch along each direction by 2 beta (alpha - p). The target alpha and the strength beta are learnt."""

    def __init__(self, d: int, k: int, generator: torch.Generator) -> None:
        super().__init__()
        self.alpha = seeded_linear(d, k, generator)
        self.beta = seeded_linear(d, k, generator)

    def forward(self, z: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        """Return the projections p and the steps a, each (k, N), of patches z (N, d) along v (k, d) (eqs. 3 to 5)."""
        p, alpha_logit, beta_logit = self.project(z, v, self.alpha, self.beta)
        return p, 2 * beta_logit.sigmoid() * (alpha_logit.sigmoid() - p)


class RandomAffine(_Projection):
    """The ablation's stand-in for PatchNT: view i is a fixed random affine map, z + (w_i.z + b_i) v_i."""

    def __init__(self, d: int, k: int, generator: torch.Generator) -> None:
        super().__init__()
        self.step = seeded_linear(d, k, generator).requires_grad_(False)

    def forward(self, z: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        p, a = self.project(z, v, self.step)
        return p, a
