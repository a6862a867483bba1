"""ConNC (section 4.4) and the misalignment score (section 4.5)."""

import math

import torch
from torch import Tensor

_LOG2_E = math.log2(math.e)
_SMALLEST_SQUARE = 1e-12  # keeps the square root's gradient finite


def view_distances(spread: Tensor, q: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """Return the distance (k, k, N) from each view i of each patch to each centre j, without forming a view.

    Patches come last so that every loop over them is long.

    With m the mean training patch, centre j is m + b_j v_j. `spread` (N,) is |z - m|^2, q (k, N) is V(z - m),
    a (k, N) holds the steps, and b (k,) their training mean. The v_i must be orthonormal.
    """
    b = b[:, None]
    squares = (spread + a * (a + 2 * q))[:, None] + (b * (b - 2 * q))[None]
    squares.diagonal().sub_((2 * a * b).T)
    inverse = squares.clamp_min_(_SMALLEST_SQUARE).rsqrt_()  # faster than sqrt on AMD CPUs
    return inverse.reciprocal() if inverse.requires_grad else inverse.reciprocal_()


def contrastive_loss(distances: Tensor, margin: float) -> Tensor:
    """Return the margin loss of eq.

    8, from the distances (k, k, N) of views to centres. A single view has no other centre, and so no loss.
    """
    own = torch.eye(len(distances), dtype=torch.bool)[..., None]
    nearest_other = distances.masked_fill(own, torch.inf).amin(1)
    return (distances.diagonal().T + margin - nearest_other).relu().mean()


def misalignment(distances: Tensor) -> Tensor:
    """Return for each patch (N,) how badly its views match their own centres, from the distances (k, k, N).

    This is eq. 12 before its maximum over patches.
    """
    nearest = distances.amin(1)
    # A log-softmax in base 2, which PyTorch exponentiates several times faster than base e.
    total = torch.add(nearest[:, None] * _LOG2_E, distances, alpha=-_LOG2_E).exp2_().sum(1)
    return (distances.diagonal().T - nearest + total.log()).mean(0)
