"""ConNC (section 4.4) and the misalignment score (section 4.5)."""

import math

import torch
from torch import Tensor

_LOG2_E = math.log2(math.e)
_SMALLEST_SQUARE = 1e-12  # keeps the square root's gradient finite


def view_distances(squared_offsets: Tensor, projections: Tensor, steps: Tensor, mean_steps: Tensor) -> Tensor:
    """Return the distance (k, k, N) from each view i of each patch to each centre j, without forming a view.

    View i of the patch z is z + a_i v_i. Centre j is m + b_j v_j, where m is the mean training patch. The directions
    v are orthonormal, so with q_i = v_i . (z - m) the squared distance is

        |z - m|^2  +  a_i (a_i + 2 q_i)  +  b_j (b_j - 2 q_j)  -  2 a_i b_i [i = j].

    Patches come last in every shape, so that each inner loop is long.

    Args:
        squared_offsets: (N,): |z - m|^2.
        projections: (k, N): q.
        steps: (k, N): a.
        mean_steps: (k,): b, the mean step along each direction in training.
    """
    mean_steps = mean_steps[:, None]
    view_part = squared_offsets + steps * (steps + 2 * projections)
    centre_part = mean_steps * (mean_steps - 2 * projections)
    squares = view_part[:, None] + centre_part[None]
    squares.diagonal().sub_((2 * steps * mean_steps).T)

    inverse = squares.clamp_min_(_SMALLEST_SQUARE).rsqrt_()  # faster than sqrt on AMD CPUs
    if inverse.requires_grad:
        return inverse.reciprocal()
    return inverse.reciprocal_()


def contrastive_loss(distances: Tensor, margin: float) -> Tensor:
    """Return ConNC's margin loss (eq. 8), from the distances (k, k, N) of views to centres.

    The loss is 0 once every view is nearer to its own centre than to any other, by `margin`. A single view has no
    other centre, and so no loss.
    """
    is_own_centre = torch.eye(len(distances), dtype=torch.bool)[..., None]
    to_own = distances.diagonal().T
    to_nearest_other = distances.masked_fill(is_own_centre, torch.inf).amin(1)
    return (to_own + margin - to_nearest_other).relu().mean()


def misalignment(distances: Tensor) -> Tensor:
    """Return for each patch (N,) how badly its views match their own centres, from the distances (k, k, N).

    This is eq. 12 before its maximum over patches.
    """
    nearest = distances.amin(1)
    # A log-softmax in base 2, which PyTorch exponentiates several times faster than base e.
    total = torch.add(nearest[:, None] * _LOG2_E, distances, alpha=-_LOG2_E).exp2_().sum(1)
    return (distances.diagonal().T - nearest + total.log()).mean(0)
