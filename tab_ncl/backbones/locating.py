"""From a user's settings to the source that a backbone loads from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tab_ncl.backbones.hardware import choose_device, choose_precision
from tab_ncl.backbones.spec import BackboneSpec, Source
from tab_ncl.backbones.weights import Checkpoint, find_weights
from tab_ncl.errors import TabNclError

BackboneSettings = Mapping[str, Any]


def locate(spec: BackboneSpec, settings: BackboneSettings, device: str, precision: str) -> tuple[Source, Checkpoint]:
    """Return where the backbone is loaded from, and which weights are there. They are downloaded if need be."""
    spec.require_installed()
    checkpoint = settings.get("checkpoint", spec.checkpoint)
    if spec.remote_code and settings.get("trust_remote_code") is not True:
        raise TabNclError(
            f"{spec.name} runs Python code from {checkpoint}; read it, then consent by setting trust_remote_code=true."
        )
    if spec.repository and not settings.get("checkout"):
        raise TabNclError(f"{spec.name} needs its authors' code: clone {spec.repository} and set checkout to it.")
    weights = find_weights(spec, checkpoint, settings.get("revision"))
    device = choose_device(device, spec.needs_float64)
    source = Source(
        path=weights.path,
        checkout=Path(settings["checkout"]).expanduser() if spec.repository else None,
        tap=settings.get("features", spec.taps[0]),
        device=device,
        precision=choose_precision(spec, precision, device),
    )
    return source, weights
