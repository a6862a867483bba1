"""The closed forms against Algorithm 1 written out literally."""

import copy

import pytest
import torch

from tab_ncl.adapters.ncl.module import NCL, Examples
from tab_ncl.adapters.ncl.normspace import normspace, residual

WINDOWS, CHANNELS, PATCHES, WIDTH, K, OUTPUTS, MARGIN = 3, 2, 4, 10, 5, 3, 1.0


@pytest.fixture
def examples():
    generator = torch.Generator().manual_seed(1)
    rows = WINDOWS * CHANNELS
    z, backbone, target, loc, scale = (
        torch.randn(rows, *shape, generator=generator, dtype=torch.float64)
        for shape in [(PATCHES, WIDTH), (OUTPUTS,), (OUTPUTS,), (1,), (1,)]
    )
    return Examples(z, torch.arange(rows) % CHANNELS, backbone, target, loc, scale.abs())


def build(examples, **options):
    v = normspace(examples.z.flatten(0, 1), K)
    return NCL(v, PATCHES, OUTPUTS, CHANNELS, torch.Generator().manual_seed(0), **options).double()


def literal_views(module, z):
    alpha, beta = module.transform.alpha(z).sigmoid(), 2 * module.transform.beta(z).sigmoid()
    identity = torch.eye(WIDTH, dtype=z.dtype)
    return torch.stack(
        [(identity - beta[i] * torch.outer(v, v)) @ z + alpha[i] * beta[i] * v for i, v in enumerate(module.v)]
    )


def literal_loss(module, examples):
    views = torch.stack([literal_views(module, z) for z in examples.z.flatten(0, 1)])
    centres = views.mean(0)
    triplets = [
        ((view - centres[i]).norm() + MARGIN - min((view - centres[j]).norm() for j in range(K) if j != i)).relu()
        for patch in views
        for i, view in enumerate(patch)
    ]
    own = module.head(views.mean(1).reshape(len(examples.z), -1)) * examples.scale + examples.loc
    gate = module.gate.sigmoid()[examples.channel, None]
    fused = gate * own + (1 - gate) * examples.backbone
    return (fused - examples.target).square().sum() / WINDOWS + torch.stack(triplets).mean(), centres


def test_loss_and_gradients(examples):
    module = build(examples)
    module.m = examples.z.mean((0, 1))
    found, expected = module.loss(examples, MARGIN), literal_loss(module, examples)[0]
    torch.testing.assert_close(found, expected)
    parameters = list(module.parameters())
    for ours, theirs in zip(*(torch.autograd.grad(loss, parameters) for loss in (found, expected)), strict=True):
        assert theirs.abs().max() > 0
        torch.testing.assert_close(ours, theirs)


def test_training_and_misalignment(examples):
    module = build(examples)
    literal = copy.deepcopy(module)
    module.fit(examples, epochs=5, learning_rate=1e-2, margin=MARGIN)
    optimiser = torch.optim.Adam(literal.parameters(), 1e-2)
    for _ in range(5):
        optimiser.zero_grad()
        literal_loss(literal, examples)[0].backward()
        optimiser.step()
    torch.testing.assert_close(dict(module.named_parameters()), dict(literal.named_parameters()))

    centres, unseen = literal_loss(literal, examples)[1], 3 * examples.z.flip(2)
    expected = [
        max(-(-torch.cdist(literal_views(literal, z), centres)).log_softmax(1).diag().mean() for z in window)
        for window in unseen
    ]
    torch.testing.assert_close(module(unseen)[1], torch.stack(expected))


def test_proposition_1(examples):
    """With alpha and beta held fixed, view i scales v_i by 1 - beta_i and leaves every other direction alone."""
    module = build(examples)
    for layer in (module.transform.alpha, module.transform.beta):
        torch.nn.init.zeros_(layer.weight)

    def view(z, i):
        return z + module.transform(z[None], module.v)[1][i, 0] * module.v[i]

    z = examples.z[0, 0]
    for i, beta in enumerate(2 * module.transform.beta.bias.sigmoid()):
        matrix = torch.autograd.functional.jacobian(lambda z, i=i: view(z, i), z)
        torch.testing.assert_close(torch.linalg.eigvalsh(matrix), torch.cat([1 - beta[None], torch.ones(WIDTH - 1)]))
        torch.testing.assert_close(matrix @ module.v[i], (1 - beta) * module.v[i])
    torch.nn.init.zeros_(module.transform.beta.bias)  # beta = 1 replaces the component by alpha
    torch.testing.assert_close(view(z, 0) @ module.v[0], module.transform.alpha.bias[0].sigmoid())


def test_normspace_is_the_best_subspace_with_a_fixed_sign(examples):
    z = examples.z.flatten(0, 1)
    v = normspace(z, K)
    torch.testing.assert_close(residual(z, v).sum(), torch.linalg.svdvals(z)[K:].square().sum())
    torch.testing.assert_close(normspace(z.flip(0), K), v)
    assert (v @ z.mean(0) > 0).all()


def test_normspace_uses_the_rank_there_is(examples):
    assert len(normspace(examples.z[0, :2].repeat(9, 1), K)) == 2


@pytest.mark.parametrize(
    ("parts", "scores_windows"), [("N", True), ("P", False), ("C", True), ("NP", False), ("PC", True)]
)
def test_ablations(examples, parts, scores_windows):
    module = build(examples, parts=parts)
    module.fit(examples, 5, 1e-4, MARGIN)
    own, oddness = module(examples.z)
    assert (oddness is not None) == scores_windows
    assert torch.equal(module.fuse(own, examples.backbone, 0), examples.backbone) == (parts == "N")
