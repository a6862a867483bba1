"""A fitted detector as one safetensors file, with its description as JSON in the header. No backbone weights."""

import json
from os import PathLike
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.registry import create
from tab_ncl.errors import TabNclError
from tab_ncl.files import replacing

FORMAT = 1
_HEADER_KEY = "tab_ncl"
_NEVER_FROM_A_FILE = ("trust_remote_code", "checkout")  # each runs code, so whoever loads must give them


def save(detector: Detector, path: str | PathLike[str]) -> None:
    state = {"training_scores": detector.decision_scores_, "threshold": np.array(detector.threshold_)} | detector.state
    provenance = detector.provenance()
    description = {
        "format": FORMAT,
        "detector": detector.spec.name,
        "seed": detector.seed,
        "settings": detector.settings,
        "channels": detector.channels,
        "revision": provenance.get("revision"),
        "precision": provenance.get("precision", detector.precision),
    }
    with replacing(Path(path)) as partial:
        arrays = {name: np.array(array, order="C") for name, array in state.items()}
        partial.write_bytes(serialise(arrays, {_HEADER_KEY: json.dumps(description)}))


def load(path: str | PathLike[str], *, device: str = "auto", **location: object) -> Detector:
    """The detector that `Detector.save` wrote.

    `location` says where its backbone is now: `checkpoint`, `checkout` or `trust_remote_code`.
    """
    try:
        with safe_open(path, "np") as file:
            description = json.loads((file.metadata() or {})[_HEADER_KEY])
            state = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError as error:
        raise TabNclError(f"{path} does not exist.") from error
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise TabNclError(f"{path} is not a saved detector, or it is damaged.") from error
    if description["format"] > FORMAT:
        raise TabNclError(f"{path} has format {description['format']}; upgrade tab-ncl to open it.")
    if other := sorted(set(location) - {"checkpoint", *_NEVER_FROM_A_FILE}):
        raise TabNclError(f"A fitted detector's {other[0]} cannot be changed; fit a new one.")
    revision = description["revision"]
    settings = {name: value for name, value in description["settings"].items() if name not in _NEVER_FROM_A_FILE}
    if "revision" in settings:
        settings["revision"] = revision
    detector = create(
        description["detector"],
        description["seed"],
        device=device,
        precision=description["precision"],
        **(settings | location),
    )
    if detector.spec.backbone and "checkpoint" not in location and detector.provenance()["revision"] != revision:
        raise TabNclError(f"The weights in {settings['checkpoint']} have changed since {path} was saved.")
    detector.state, detector.channels = state, description["channels"]
    return detector
