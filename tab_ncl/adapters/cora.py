"""`X+CoRA`: the correlation-aware adapter of Cheng et al. (arXiv 2603.21828), on a frozen backbone's features.

Two branches project the features, one for channels that move together and one for those that move apart. In training, a
contrastive loss draws each branch's channels together by an estimate of their correlation. A gate for each channel
mixes the head's prediction with the backbone's. Shapes: B moments, C channels, M patches, d feature width, w own width.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from tab_ncl.adapters.readout import Reading, Readout, Shots, Weights, descend, regrouped
from tab_ncl.backbones.base import Encoding
from tab_ncl.backbones.randomness import private_random_state

_BLOCKS = 3  # projections in each of a branch's two stages
_DEGREE = 3  # of the polynomial in the learnt correlation
_EMBEDDING = 4  # the width of the learnt correlation's two factors
_CORRELATED = 0.3  # channels whose correlation is above this are positives of the contrastive loss
_CONTRAST_WEIGHT = 1e-3  # of that loss, beside the squared error


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, inputs), nn.GELU(), nn.Linear(inputs, outputs))


class _Projection(nn.Module):
    """A residual block whose update the channels compete for."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.update = nn.Sequential(nn.LayerNorm(width), _perceptron(width, width))
        self.importance = nn.Linear(width, 1)

    def forward(self, x: Tensor) -> Tensor:
        update = self.update(x)
        return x + update * self.importance(update.mean(2, keepdim=True)).softmax(1)


class _Branch(nn.Module):
    def __init__(self, d: int, width: int) -> None:
        super().__init__()
        self.enter = _perceptron(d, width)
        self.divide = nn.Sequential(*(_Projection(width) for _ in range(_BLOCKS)))
        self.fuse = nn.Sequential(*(_Projection(width) for _ in range(_BLOCKS)))

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor]:
        """Return the features for the head and those for the contrastive loss, each (B, C, M, w)."""
        entered = self.enter(z)
        divided = self.divide(entered)
        return entered + self.fuse(divided), divided


class CoRA(nn.Module):
    def __init__(self, channels: int, patches: int, d: int, outputs: int, width: int, gate: float) -> None:
        super().__init__()
        rank = channels // 10 + 1
        self.branches = nn.ModuleList(_Branch(d, width) for _ in range(2))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(patches * width, outputs)
        self.gate = nn.Parameter(torch.full((channels, 1), gate))
        self.coefficients = nn.Linear(d, _DEGREE)
        self.basis = nn.Parameter(torch.randn(channels, rank))
        self.factors = nn.Parameter(torch.randn(2, rank, _EMBEDDING))

    def forward(self, z: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Return the head's output (B, C, outputs) and each branch's projection, for features z (B, C, M, d)."""
        fused, divided = zip(*(branch(z) for branch in self.branches), strict=True)
        return self.head(sum(map(self.norm, fused)).flatten(2)), list(divided)  # type: ignore[union-attr]

    def correlation(self, z: Tensor, windows: Tensor) -> Tensor:
        """Return the channels' correlation (B, M, C, C).

        It is the mean of Pearson's and a learnt low-rank one, a polynomial that varies with the patch.
        """
        powers = torch.stack([self.basis**degree for degree in range(1, _DEGREE + 1)])
        varying = torch.einsum("bcmk,kcr->bmcr", self.coefficients(z), powers)
        learnt = (varying @ self.factors[0] @ self.factors[1].T @ varying.mT).sigmoid()
        centred = normalize(windows - windows.mean(2, keepdim=True), dim=2)
        return ((centred @ centred.mT)[:, None] + learnt) / 2


def _contrast(projection: Tensor, affinity: Tensor) -> Tensor:
    """Return the InfoNCE loss between channels, whose positives are weighed by `affinity` (B, M, C, C)."""
    unit = normalize(projection.transpose(1, 2), dim=3)
    is_same_channel = torch.eye(unit.shape[2], dtype=torch.bool)
    shares = (unit @ unit.mT).masked_fill(is_same_channel, 0).softmax(3)
    positives = (affinity * (affinity > _CORRELATED)).masked_fill(is_same_channel, 1)
    return -(shares * positives).sum(3).log().mean()


class CoRAReadout(Readout):
    mixes_channels = True
    module: CoRA
    losses: list[float]

    def fit(self, shots: Shots) -> Weights:
        channels, count, _ = shots.windows.shape
        encoding = regrouped(self.encode_shots(shots), groups=channels)  # now moment by moment
        z = encoding.features.float().unflatten(0, (count, channels))
        windows = torch.from_numpy(shots.windows).transpose(0, 1)
        targets = torch.from_numpy(shots.targets).transpose(0, 1)
        module = self._build(channels, *z.shape[2:])
        self.module = module

        def loss() -> Tensor:
            prediction, (together, apart) = self._predict(encoding)
            correlation = module.correlation(z, windows.float())
            contrast = _contrast(together, correlation) + _contrast(apart, -correlation)
            return (prediction - targets.flatten(0, 1)).square().mean() + _CONTRAST_WEIGHT * contrast

        weights: list[Tensor] = list(module.parameters())
        self.losses = descend(weights, loss, self.settings["epochs"], self.settings["learning_rate"])
        self.trainable_parameters = sum(weight.numel() for weight in weights)
        module.requires_grad_(False)
        return {name: tensor.numpy() for name, tensor in module.state_dict().items()}

    def restore(self, weights: Weights) -> None:
        patches = weights["head.weight"].shape[1] // self.settings["width"]
        self.module = self._build(len(weights["gate"]), patches, weights["coefficients.weight"].shape[1])
        self.module.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})

    def read(self, encoding: Encoding, channel: Tensor | int) -> Reading:
        return self._predict(encoding)[0], None

    def _predict(self, encoding: Encoding) -> tuple[Tensor, list[Tensor]]:
        """Return the fused prediction (B x C, outputs), and each branch's projection for the contrastive loss."""
        channels = len(self.module.gate)
        own, projections = self.module(encoding.features.float().unflatten(0, (-1, channels)))
        gate = self.module.gate.repeat(len(own), 1)
        own = own.flatten(0, 1) * encoding.scale + encoding.loc
        return gate * own + (1 - gate) * self.backbone_output(encoding), projections

    def _build(self, channels: int, patches: int, d: int) -> CoRA:
        with private_random_state(self.seed):
            return CoRA(channels, patches, d, len(self.layout.offsets), self.settings["width"], self.settings["gate"])
