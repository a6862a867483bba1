"""Opening a saved detector, of any released format."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import warn

from tab_ncl.backbones.weights import LATEST, DownloadError
from tab_ncl.catalog.migrations import migrated
from tab_ncl.catalog.registry import create, find_detector
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.storage import Snapshot, read_snapshots, restore_fit
from tab_ncl.detectors.stream import Stream
from tab_ncl.errors import TabNclError
from tab_ncl.own_code import was_imported

NEVER_FROM_A_FILE = ("trust_remote_code", "checkout")  # each runs code, so whoever loads must give them


def load(path: str | PathLike[str], *, device: str = "auto", detector: Any = None, **location: object) -> Detector:
    """Open the detector that `Detector.save` wrote.

    Args:
        path: The saved file.
        device: Where its backbone runs.
        detector: For a detector of your own that is not installed, its address or class. A saved file never decides
            by itself what code to run.
        location: Where its backbone is now: `checkpoint`, `checkout` or `trust_remote_code`.

    Examples:
        >>> import tab_ncl
        >>> tab_ncl.create("Last-1").fit([1, 2, 1, 2]).save("tiny.safetensors")
        >>> tab_ncl.load("tiny.safetensors").decision_function([1, 1, 2]).tolist()
        [0.0, 0.0, 4.0]
    """
    loaded = load_all(Path(path), device, detector, location)
    if len(loaded) > 1:
        raise TabNclError(f"{path} holds a detector for each of {len(loaded)} series; give it to `detect` as load.")
    only_detector, _ = loaded[0]
    return only_detector


def load_all(path: Path, device: str, detector: Any, location: dict[str, Any]) -> list[tuple[Detector, dict[str, Any]]]:
    """Return each detector in the file with its description. The parameters are those of `load`."""
    stored_format, snapshots = read_snapshots(path)
    other = sorted(set(location) - {"checkpoint", *NEVER_FROM_A_FILE})
    if other:
        raise TabNclError(f"A fitted detector's {other[0]} cannot be changed; fit a new one.")
    found = []
    refitted = False
    for saved in snapshots:
        spec = _spec(saved.description, path, detector)
        saved = migrated(saved, stored_format, spec)
        loaded = _unfitted(saved, spec, path, device, location)
        fit, history, anew = restore_fit(saved, loaded.method_)
        loaded.stream_ = Stream(fit, history, saved.description["waiting"])
        refitted = refitted or anew
        found.append((loaded, saved.description))
    if refitted:
        warn(
            f"{spec.name} has changed since {path} was saved, so it was fitted and calibrated anew from the rows in "
            "that file. Save it again to keep the new fit.",
            stacklevel=3,
        )
    return found


def _spec(description: dict[str, Any], path: Path, detector: Any) -> DetectorSpec:
    """Return the spec of a saved detector. A user's own code runs only if the caller names it, or has run it."""
    address = description.get("address")
    if address and detector is None and not was_imported(address):
        raise TabNclError(f"{path} needs the code of {address}; if you trust it, name that as the detector.")
    if detector is not None and not address:
        raise TabNclError(f"{path} holds {description['detector']}, so no detector can be named beside it.")
    return find_detector(detector or address or description["detector"])


def _unfitted(saved: Snapshot, spec: DetectorSpec, path: Path, device: str, location: dict[str, Any]) -> Detector:
    """Create the saved detector without its fit, and check that its weights are the very ones that it was fitted on.

    `location` holds the settings that the user gave to say where the backbone is now, as `load` describes them.
    """
    description = saved.description
    settings = {name: value for name, value in description["settings"].items() if name not in NEVER_FROM_A_FILE}
    settings |= location
    created = partial(create, spec, description["seed"], device=device, precision=description["precision"])
    if not spec.backbone:
        return created(**settings)
    wanted = description["weights"]
    detector = created(**settings | {"revision": description["revision"]})
    if wanted is None or "checkpoint" in location:
        return detector
    try:
        found = detector.method_.provenance()["weights"]
    except DownloadError:  # the commit may have been a mirror's, and this Hub may have the same files under another
        detector = created(**settings | {"revision": LATEST})
        found = detector.method_.provenance()["weights"]
    if found != wanted:
        raise TabNclError(f"The weights in {settings['checkpoint']} have changed since {path} was saved.")
    return detector
