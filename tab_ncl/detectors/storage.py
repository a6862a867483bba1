"""The file of a fitted detector, or of one for each series: safetensors, with descriptions as JSON in its header."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from tab_ncl.errors import TabNclError
from tab_ncl.files import replacing

FORMAT = 3
_HEADER_KEY, _CHECKSUM_KEY = "tab_ncl", "checksum"


class Snapshot(NamedTuple):
    """Of one detector."""

    description: dict[str, Any]
    arrays: dict[str, np.ndarray]


def write_snapshots(path: Path, snapshots: list[Snapshot]) -> None:
    arrays = {
        f"{number}/{name}": np.array(array, order="C")
        for number, snapshot in enumerate(snapshots)
        for name, array in snapshot.arrays.items()
    }
    header = json.dumps({"format": FORMAT, "detectors": [snapshot.description for snapshot in snapshots]})
    with replacing(path) as partial:
        partial.write_bytes(serialise(arrays, {_HEADER_KEY: header, _CHECKSUM_KEY: _checksum(header, arrays)}))


def read_snapshots(path: Path) -> tuple[int, list[Snapshot]]:
    """The file's format, and what it holds in that format."""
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
    checked = stored_format > 1 or _CHECKSUM_KEY in notes  # format 1 had no checksum
    if checked and notes.get(_CHECKSUM_KEY) != _checksum(notes[_HEADER_KEY], arrays):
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
