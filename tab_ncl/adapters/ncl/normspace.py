"""NormSpace (section 4.2)."""

import torch
from torch import Tensor


def principal_directions(z: Tensor) -> tuple[Tensor, Tensor]:
    """Return the singular values (r,) and right singular vectors (r, d) of z (N, d), up to its rank r (eq. 1)."""
    _, sigma, v = torch.linalg.svd(z.double(), full_matrices=False)
    rank = max(1, int((sigma > sigma[0] * max(z.shape) * torch.finfo(torch.float32).eps).sum()))
    return sigma[:rank].to(z.dtype), v[:rank].to(z.dtype)


def normspace(z: Tensor, k: int, sign: str = "mean") -> Tensor:
    """Return the top k directions (k, d) of z (N, d), or as many as its rank allows (eq. 2).

    The sign matters because the target alpha lies in (0, 1). `mean` makes the mean projection positive, and
    `largest` the largest component.
    """
    v = principal_directions(z)[1][:k]
    witness = v @ z.mean(0) if sign == "mean" else v.gather(1, v.abs().argmax(1, keepdim=True))[:, 0]
    return (v * torch.where(witness < 0, -1.0, 1.0)[:, None]).contiguous()


def random_directions(k: int, d: int, generator: torch.Generator) -> Tensor:
    """Return orthonormal directions (k, d) that owe nothing to the data, for the ablations without NormSpace."""
    return torch.linalg.qr(torch.randn(d, min(k, d), generator=generator)).Q.T.contiguous()


def residual(z: Tensor, v: Tensor) -> Tensor:
    """Return the squared distance (...,) of z (..., d) from the span of v (k, d)."""
    return (z - z @ v.T @ v).square().sum(-1)
