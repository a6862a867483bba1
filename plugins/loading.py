"""Loading vendors' checkpoints so that no weight is ever left random."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from torch import Tensor

from tab_ncl.backbones.checkpoints import require_complete
from tab_ncl.errors import TabNclError


@dataclass(frozen=True)
class NamedTensors:
    """The tensors of the checkpoint at `path` whose names start with `prefix`. A missing one is a clear error."""

    tensors: dict[str, Tensor]
    path: Path
    prefix: str = ""

    def __getitem__(self, name: str) -> Tensor:
        require_complete(self.path, {self.prefix + name} - self.tensors.keys())
        return self.tensors[self.prefix + name]

    def under(self, module: str) -> "NamedTensors":
        """Return the tensors of one module, such as `encoder.block.0`, by their names within it."""
        return NamedTensors(self.tensors, self.path, f"{self.prefix}{module}.")


def refuse_transformers(backbone: str, releases: tuple[str, ...], why: str) -> None:
    """Stop if the installed transformers is one of `releases`, each the start of a version."""
    installed = version("transformers")
    if f"{installed}.".startswith(releases):
        raise TabNclError(
            f'{backbone} cannot run on transformers {installed}: {why}. Run: pip install "transformers<5"'
        )


def load_pretrained(architecture: Any, folder: Path, **options: Any) -> Any:
    """Load a transformers model in float32."""
    found = json.loads((folder / "config.json").read_bytes()).get("architectures") or [architecture.__name__]
    if architecture.__name__ not in found:
        raise TabNclError(f"{folder} holds a checkpoint of another family: {found[0]}, not {architecture.__name__}.")
    model, report = architecture.from_pretrained(str(folder), output_loading_info=True, **options)
    require_complete(folder, report["missing_keys"])
    return model.float()
