"""Reading checkpoints without running them, and without leaving any weight random."""

from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from tab_ncl.errors import TabNclError


def read_checkpoint(path: Path) -> dict[str, Any]:
    if path.suffix == ".safetensors":
        return load_file(path)
    with torch.serialization.safe_globals([Namespace]):  # training scripts store their arguments beside the weights
        return torch.load(path, map_location="cpu", weights_only=True)


def require_complete(path: Path, missing: Iterable[str]) -> None:
    if names := sorted(missing):
        raise TabNclError(f"The checkpoint {path} lacks {len(names)} of the model's weights, such as {names[0]}.")


def load_weights(model: nn.Module, weights: Mapping[str, Tensor], path: Path, unused: tuple[str, ...] = ()) -> None:
    """Only weights whose names start with one of `unused` may be absent."""
    weights = {name.removeprefix("module."): weight for name, weight in weights.items()}
    missing = model.load_state_dict(weights, strict=False).missing_keys
    require_complete(path, (name for name in missing if not name.startswith(unused)))
