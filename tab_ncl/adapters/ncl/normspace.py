"""NormSpace (section 4.2)."""

import torch
from torch import Tensor


def principal_directions(z: Tensor) -> tuple[Tensor, Tensor]:
    """Return the singular values (r,) and right singular vectors (r, d) of z (N, d), up to its rank r (eq. 1)."""
    _, sigma, v = torch.linalg.svd(z.double(), full_matrices=False)
    rounding_error = sigma[0] * max(z.shape) * torch.finfo(torch.float32).eps
    rank = max(1, int((sigma > rounding_error).sum()))
    return sigma[:rank].to(z.dtype), v[:rank].to(z.dtype)


def normspace(z: Tensor, k: int, sign: str = "mean") -> Tensor:
    """Return the top k directions (k, d) of the training patches, or as many as their rank allows (eq. 2).

    Args:
        z: (N, d): the training patches, which are not centred.
        k: How many directions to keep.
        sign: An SVD leaves each direction's sign open, but PatchNT's target alpha lies in (0, 1), so the sign
            matters. `mean` makes the mean projection positive, and `largest` makes the largest component positive.
    """
    _, v = principal_directions(z)
    v = v[:k]
    if sign == "mean":
        should_be_positive = v @ z.mean(0)
    else:
        largest = v.abs().argmax(1, keepdim=True)
        should_be_positive = v.gather(1, largest)[:, 0]
    signs = torch.where(should_be_positive < 0, -1.0, 1.0)
    return (v * signs[:, None]).contiguous()


def random_directions(k: int, d: int, generator: torch.Generator) -> Tensor:
    """Return orthonormal directions (k, d) that owe nothing to the data, for the ablations without NormSpace."""
    return torch.linalg.qr(torch.randn(d, min(k, d), generator=generator)).Q.T.contiguous()


def residual(z: Tensor, v: Tensor) -> Tensor:
    """Return the squared distance (...,) of z (..., d) from the span of v (k, d)."""
    return (z - z @ v.T @ v).square().sum(-1)
