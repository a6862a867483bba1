"""Opening a saved detector, of any released format."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.registry import create, find_detector
from tab_ncl.detectors.scorer import State
from tab_ncl.detectors.sources import is_imported
from tab_ncl.detectors.storage import read_detector
from tab_ncl.errors import TabNclError

_NEVER_FROM_A_FILE = ("trust_remote_code", "checkout")  # each runs code, so whoever loads must give them
_BANK = ("length", "centre", "projection", "points", "ends", "spacing")


def load(path: str | PathLike[str], *, device: str = "auto", detector: Any = None, **location: object) -> Detector:
    """Open the detector that `Detector.save` wrote.

    Args:
        path: The saved file.
        device: Where its backbone runs.
        detector: For a detector of your own that is not installed, its address or class. A saved file never decides
            by itself what code to run.
        location: Where its backbone is now: `checkpoint`, `checkout` or `trust_remote_code`.

    Example:
        >>> import tab_ncl
        >>> tab_ncl.create("Last-1").fit([1, 2, 1, 2]).save("tiny.safetensors")
        >>> tab_ncl.load("tiny.safetensors").decision_function([1, 1, 2]).tolist()
        [0.0, 0.0, 4.0]
    """
    description, state = read_detector(Path(path))
    if other := sorted(set(location) - {"checkpoint", *_NEVER_FROM_A_FILE}):
        raise TabNclError(f"A fitted detector's {other[0]} cannot be changed; fit a new one.")
    address, revision = description.get("address"), description["revision"]
    if address and detector is None and not is_imported(address):
        raise TabNclError(f"{path} needs the code of {address}; if you trust it, name that as the detector.")
    if detector is not None and not address:
        raise TabNclError(f"{path} holds {description['detector']}, so no detector can be named beside it.")
    settings = {name: value for name, value in description["settings"].items() if name not in _NEVER_FROM_A_FILE}
    if "revision" in settings:
        settings["revision"] = revision
    spec = find_detector(detector or address or description["detector"])
    if spec.backbone and "reconstruction" in spec.settings:
        settings.setdefault("reconstruction", False)  # one that was saved without this setting only forecast
    loaded = create(
        spec,
        description["seed"],
        device=device,
        precision=description["precision"],
        **(settings | location),
    )
    if loaded.spec.backbone and "checkpoint" not in location and loaded.provenance()["revision"] != revision:
        raise TabNclError(f"The weights in {settings['checkpoint']} have changed since {path} was saved.")
    if description["format"] == 1 and hasattr(loaded, "terms"):
        state = _preset_from_format_1(state)
    loaded.restore_saved(state, description["channels"], description.get("notes", {}))
    return loaded


def _preset_from_format_1(old: State) -> State:
    """Format 1 kept every detector's arrays side by side, and no history."""
    state = {name: old[name] for name in ("mean", "deviation", "training_scores", "threshold")}
    if "lengths" not in old:
        return state | {re.sub(r"^ncl\.", "terms/error/weights/", name): old[name] for name in old if "." in name}
    state["fingerprint"], sample = old["fingerprint"], np.empty(0)
    if len(old["mean"]) == 1:  # the fingerprint of one channel is that channel
        train = old["fingerprint"].view(np.float64)
        sample = (train - old["mean"]) / (old["deviation"][0] or 1)
        state |= {"history/values": train[:, None], "history/position": np.array(0), "history/unit": old["deviation"]}
    for channel, keep_level in enumerate(old["keep_level"]):
        prefix = f"terms/windows/channels/{channel}"
        state |= {f"{prefix}/keep_level": np.array(keep_level), f"{prefix}/sample": sample}
        for index, length in enumerate(old["lengths"]):
            state[f"{prefix}/by_length/{index}/baseline"] = old[f"{channel}.{length}.usual"]
            state |= {f"{prefix}/by_length/{index}/bank/{name}": old[f"{channel}.{length}.{name}"] for name in _BANK}
    if "regression" in old:
        state |= {"terms/relations/matrix": old["regression"], "terms/relations/baseline": old["usual_misfit"]}
    return state
