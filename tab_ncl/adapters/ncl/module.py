"""The NCL module: the three parts together, gated fusion, and Algorithm 1."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tab_ncl.adapters.ncl.connc import contrastive_loss, misalignment, view_distances
from tab_ncl.adapters.ncl.normspace import residual
from tab_ncl.adapters.ncl.patchnt import PatchNT, RandomAffine, seeded_linear
from tab_ncl.adapters.readout import descend

_PATCHES_AT_ONCE = 512  # so that their k x k distances stay in the CPU's cache


@dataclass(frozen=True)
class Examples:
    """The few training windows, with a row for each window and channel.

    Attributes:
        z: (B, M, d): the features of each window's patches.
        channel: (B,): the channel that each window is of.
        backbone: (B, H): the frozen model's output.
        target: (B, H): the values that should be predicted.
        loc: (B, 1): added to the head's output.
        scale: (B, 1): multiplies the head's output.
    """

    z: Tensor
    channel: Tensor
    backbone: Tensor
    target: Tensor
    loc: Tensor
    scale: Tensor


class NCL(nn.Module):
    """The trainable parts of NCL: PatchNT, the head and the gates.

    Attributes:
        parts: A row of the paper's Table 2: N for NormSpace (whose directions the caller supplies), P for PatchNT, and
            C for ConNC.
        v: (k, d): the orthonormal directions.
        m: (d,): the mean training patch.
        b: (k,): the mean step along each direction in training. Centre i is m + b_i v_i.
        transform: Gives each patch's projections p and steps a, each (k, N). View i of the patch z is z + a_i v_i.
        head: Predicts the target from the mean view.
        gate: (channels,): the logit of the head's share in the fused prediction.
    """

    v: Tensor
    m: Tensor
    b: Tensor

    def __init__(
        self,
        v: Tensor,
        patches: int,
        outputs: int,
        channels: int,
        generator: torch.Generator,
        parts: str = "NPC",
        gate: float = 0.5,
        head_per_patch: bool = False,
    ) -> None:
        super().__init__()
        k, d = v.shape
        self.parts = parts
        self.head_per_patch = head_per_patch
        self.register_buffer("v", v)
        self.register_buffer("m", torch.zeros(d))
        self.register_buffer("b", torch.zeros(k))
        transform_type = PatchNT if "P" in parts else RandomAffine
        self.transform = transform_type(d, k, generator)
        self.head = seeded_linear(d if head_per_patch else patches * d, outputs, generator)
        self.gate = nn.Parameter(torch.full((channels,), gate).logit())

    def predict(self, z: Tensor, a: Tensor) -> Tensor:
        """Return the head's prediction (B, H) from the patches z (B, M, d) and their steps a (k, N).

        The head reads the mean view z + aV/k. It is linear, so it is applied to z and to aV/k apart, and the view is
        never formed.
        """
        k, d = self.v.shape
        a = a.T.unflatten(0, z.shape[:2])
        if self.head_per_patch:
            z = z.mean(1, keepdim=True)
            a = a.mean(1, keepdim=True)
        step_weights = self.head.weight.unflatten(1, (-1, d)) @ self.v.T / k
        return self.head(z.flatten(1)) + a.flatten(1) @ step_weights.flatten(1).T

    def fuse(self, own: Tensor, backbone: Tensor, channel: Tensor | int) -> Tensor:
        """Mix the head's `own` prediction with the `backbone`'s, both (B, H), by the channel's gate (eq. 9)."""
        if self.parts == "N":
            return backbone
        gate = self.gate.sigmoid()[channel][..., None]
        return gate * own + (1 - gate) * backbone

    def distances(self, z: Tensor, p: Tensor, a: Tensor, b: Tensor) -> Tensor:
        """Return the distance (k, k, N) from each view of the patches z (N, d) to each centre.

        The projections p and the steps a are (k, N). The mean steps b (k,) place the centres.
        """
        squared_offsets = torch.linalg.vector_norm(z - self.m, dim=1).square()
        centred_projections = p - (self.v @ self.m)[:, None]
        return view_distances(squared_offsets, centred_projections, a, b)

    def loss(self, examples: Examples, margin: float) -> Tensor:
        """Return the training loss of eq. 11: the fused prediction's squared error, plus the contrastive loss."""
        patches = examples.z.flatten(0, 1)
        p, a = self.transform(patches, self.v)
        own = self.predict(examples.z, a) * examples.scale + examples.loc
        errors = self.fuse(own, examples.backbone, examples.channel) - examples.target
        channels = len(self.gate)
        loss = errors.square().sum() * channels / len(errors)  # summed over channels and outputs, averaged over shots
        if "C" in self.parts:
            loss = loss + contrastive_loss(self.distances(patches, p, a, a.mean(1)), margin)
        return loss

    def fit(self, examples: Examples, epochs: int, learning_rate: float, margin: float) -> None:
        """Train by full-batch Adam steps, and then fix the centres that scoring uses (Algorithm 1)."""
        self.m = examples.z.mean((0, 1))
        if self.parts != "N":
            weights: list[Tensor] = [weight for weight in self.parameters() if weight.requires_grad]
            descend(weights, lambda: self.loss(examples, margin), epochs, learning_rate)
        self.requires_grad_(False)
        _, steps = self.transform(examples.z.flatten(0, 1), self.v)
        self.b = steps.mean(1)

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the head's prediction (B, H) and each window's misalignment (B,), for the patches z (B, M, d).

        The misalignment is that of the window's worst patch (eq. 12). Without ConNC there are no centres, so it is
        None.
        NormSpace alone gives the worst patch's distance from the subspace in its place.
        """
        patches = z.flatten(0, 1)
        p, a = self.transform(patches, self.v)
        own = self.predict(z, a)
        if self.parts == "N":
            return own, residual(z, self.v).amax(1)
        if "C" not in self.parts or len(self.v) == 1:
            return own, None
        blocks = zip(
            patches.split(_PATCHES_AT_ONCE), p.split(_PATCHES_AT_ONCE, 1), a.split(_PATCHES_AT_ONCE, 1), strict=True
        )
        by_patch = torch.cat([misalignment(self.distances(*block, self.b)) for block in blocks])
        return own, by_patch.view(z.shape[:2]).amax(1)
