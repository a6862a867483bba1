"""Loading vendors' checkpoints so that no weight is ever left random."""

from pathlib import Path
from typing import Any

from tab_ncl.backbones.checkpoints import require_complete


def load_pretrained(architecture: Any, folder: Path, **options: Any) -> Any:
    """A transformers model in float32."""
    model, report = architecture.from_pretrained(str(folder), output_loading_info=True, **options)
    require_complete(folder, report["missing_keys"])
    return model.float()
