"""The file of a fitted detector, or of one for each series: safetensors, with descriptions as JSON in its header.

Each has its recipe, its training rows and its latest rows. The fit is only a cache, stamped with its code's version.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.method import Method
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.state import flatten, rebuild
from tab_ncl.errors import TabNclError
from tab_ncl.files import replacing

FORMAT = 6
_CALIBRATION = ("training_scores", "held_out_scores", "default_threshold")
_HEADER_KEY = "tab_ncl"
_CHECKSUM_KEY = "checksum"
_STREAM_STATE = "carried"  # the name under which files hold `Rows.stream_state`


class Snapshot(NamedTuple):
    """One saved detector: a `description` that can be written as JSON, and its named `arrays`."""

    description: dict[str, Any]
    arrays: dict[str, np.ndarray]


def snapshot_of(fit: Fit, history: Rows, waiting: int) -> Snapshot:
    """Return all that a saved detector holds. The last `waiting` rows of `history` have no final score yet."""
    method = fit.method
    recipe = fit.method.recipe
    provenance = fit.method.provenance()
    description = {
        "detector": recipe.spec.name,
        "address": recipe.spec.address,
        "seed": recipe.seed,
        "settings": recipe.settings,
        "channels": fit.channels,
        "weights": provenance.get("weights"),
        "revision": method.encoder.weights.revision if method.encoder else None,
        "precision": provenance.get("precision", recipe.precision),
        "waiting": waiting,
        "code": recipe.spec.code,
    }
    arrays = method.stored(fit.state, fit.training) | flatten(history.stream_state, _STREAM_STATE)
    arrays |= flatten(fit.fingerprint, "fingerprint")
    for name, rows in (("training", fit.training), ("history", history)):
        arrays |= flatten(replace(rows, stream_state=None), name)
    has_own_threshold = method.threshold(fit.state, 1.0) is not None
    if not has_own_threshold:
        arrays |= {name: np.asarray(getattr(fit, name)) for name in _CALIBRATION}
    return Snapshot(description, arrays)


def restore_fit(saved: Snapshot, method: Method) -> tuple[Fit, Rows, bool]:
    """Return the saved fit, the latest rows, and whether the fit was made anew because the method has changed."""
    arrays = saved.arrays
    channels = saved.description["channels"]
    training = rebuild(Rows, arrays, "training")
    history = rebuild(Rows, arrays, "history")
    if saved.description["code"] != method.recipe.spec.code:
        return *_fitted_anew(method, training, history, channels), True

    fit = Fit(method, method.restored(arrays), training, channels, arrays.get("fingerprint"))
    for name in _CALIBRATION:
        if name in arrays:
            vars(fit)[name] = arrays[name][()]  # fills the cached property; [()] unwraps a single number
    if method.stream_state_type:
        history = replace(history, stream_state=rebuild(method.stream_state_type | None, arrays, _STREAM_STATE))
    return fit, history, False


def _fitted_anew(method: Method, training: Rows, history: Rows, channels: list[str] | None) -> tuple[Fit, Rows]:
    """Fit today's method on a file's rows. Return the fit, and the history with that fit's stream state."""
    if training.train_start != 0:  # an earlier format held only the latest rows
        if not len(history):
            raise TabNclError(f"{method.name} has changed, and this file holds no rows to fit it again on.")
        training = Rows.for_training(history.values, times=history.times, step=history.step, blank=history.blank)
        history = training
    fit = Fit.of(method, training, channels)

    first_new_row = 0
    if history.train_start is not None:
        first_new_row = max(history.train_start + len(training), 0)
    if method.stream_state_type and first_new_row < len(history):  # it catches up on the rows since its training part
        history = replace(history, stream_state=fit.score(history.cut(first_new_row)).stream_state)
    return fit, history


def write_snapshots(path: Path, snapshots: list[Snapshot]) -> None:
    """Write the detectors to one file, with a checksum."""
    arrays = {
        f"{number}/{name}": np.array(array, order="C")
        for number, snapshot in enumerate(snapshots)
        for name, array in snapshot.arrays.items()
    }
    header = json.dumps({"format": FORMAT, "detectors": [snapshot.description for snapshot in snapshots]})
    with replacing(path) as partial:
        partial.write_bytes(serialise(arrays, {_HEADER_KEY: header, _CHECKSUM_KEY: _checksum(header, arrays)}))


def read_snapshots(path: Path) -> tuple[int, list[Snapshot]]:
    """Return the file's format, and what it holds in that format."""
    try:
        with safe_open(path, "np") as file:
            notes = file.metadata() or {}
            description = json.loads(notes[_HEADER_KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        stored_format = int(description["format"])
    except FileNotFoundError as error:
        raise TabNclError(f"{path} does not exist.") from error
    except (OSError, SafetensorError, KeyError, ValueError, TypeError) as error:
        raise TabNclError(f"{path} is not a saved detector, or it is damaged.") from error
    if stored_format > FORMAT:
        raise TabNclError(f"{path} has format {stored_format}; upgrade tab-ncl to open it.")
    has_checksum = stored_format > 1 or _CHECKSUM_KEY in notes  # format 1 had none
    if has_checksum and notes.get(_CHECKSUM_KEY) != _checksum(notes[_HEADER_KEY], arrays):
        raise TabNclError(f"{path} is damaged: its content does not match its checksum.")
    if stored_format < 3:
        return stored_format, [Snapshot(description, arrays)]
    snapshots = [Snapshot(each, {}) for each in description["detectors"]]
    for stored_name, array in arrays.items():
        number, _, name = stored_name.partition("/")
        snapshots[int(number)].arrays[name] = array
    return stored_format, snapshots


def _checksum(header: str, arrays: dict[str, np.ndarray]) -> str:
    checksum = xxhash.xxh3_64(header.encode())
    for name, array in sorted(arrays.items()):
        checksum.update(f"{name}{array.shape}{array.dtype}".encode())
        checksum.update(array.tobytes())
    return checksum.hexdigest()
