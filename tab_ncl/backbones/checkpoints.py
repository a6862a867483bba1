"""Reading checkpoints without running them, and without leaving any weight random."""

from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from tab_ncl.errors import TabNclError

_SCALAR = np.float64().__reduce__()[0]
# Training scripts store their arguments beside the weights, and optimizers whose learning rates are NumPy's numbers.
_PLAIN_DATA: list[Any] = [Namespace, np.dtype, np.dtypes.Float64DType, np.dtypes.Float32DType, np.dtypes.Int64DType]
_PLAIN_DATA += [(_SCALAR, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]  # NumPy 1's name, and 2's


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Return the content of a safetensors or PyTorch file. A file that would run code is refused."""
    if path.suffix == ".safetensors":
        return load_file(path)
    with torch.serialization.safe_globals(_PLAIN_DATA):
        return torch.load(path, map_location="cpu", weights_only=True)


def require_complete(path: Path, missing: Iterable[str]) -> None:
    """Raise an error if any weights are `missing` from the checkpoint at `path`."""
    names = sorted(missing)
    if names:
        raise TabNclError(f"The checkpoint {path} lacks {len(names)} of the model's weights, such as {names[0]}.")


def load_weights(model: nn.Module, weights: Mapping[str, Tensor], path: Path, unused: tuple[str, ...] = ()) -> None:
    """Load a checkpoint's weights into the model. Only weights whose names start with one of `unused` may be absent."""
    weights = {name.removeprefix("module."): weight for name, weight in weights.items()}
    missing = model.load_state_dict(weights, strict=False).missing_keys
    require_complete(path, (name for name in missing if not name.startswith(unused)))
