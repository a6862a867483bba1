"""Writing files whole or not at all, naming content by digest, and CSVs that are safe in a spreadsheet."""

import errno
import hashlib
import io
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import xxhash

from tab_ncl.errors import TabNclError

DIGEST_LENGTH = 16
"""Hexadecimal digits that are kept of a SHA-256."""
_LONGEST_FOLDER_NAME = 200
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def require_writable(path: Path) -> None:
    """Raise an error if `path` is a folder or a read-only file."""
    if path.is_dir():
        raise TabNclError(f"{path} is a folder, where a file was to be written.")
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise TabNclError(f"{path} is read-only, so it is left as it is.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path whose content takes the place of that of `path` only if the block succeeds.

    A link stays a link, a file keeps its mode, and a FIFO or a device is written to.
    """
    require_writable(path)
    regular = path.is_file() or not path.exists()
    target = path.resolve() if regular else Path(gettempdir(), path.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.touch(0o600 if path.exists() else 0o666)  # until it is known who may read it
        yield partial
        if not regular:
            path.write_bytes(partial.read_bytes())
            return
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(target)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise TabNclError(
            f"The disk is full, so {path} was not written. Free some space and run this again."
        ) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_array(path: Path, array: np.ndarray) -> None:
    content = io.BytesIO()  # NumPy's own writes do not say why they failed
    np.save(content, array)
    with replacing(path) as partial:
        partial.write_bytes(content.getbuffer())


def read_array(path: Path) -> np.ndarray | None:
    """Return the array in a `.npy` file, mapped and not yet read, or None if it is missing or unreadable."""
    try:
        return np.load(path, mmap_mode="r")
    except Exception:  # a damaged header raises whatever Python's parser does
        return None


def array_digest(array: np.ndarray) -> str:
    return xxhash.xxh3_64_hexdigest(array.tobytes())


def holds_scores(array: np.ndarray | None, rows: int, known_digest: str) -> bool:
    """Whether an array from `read_array` is the one that was stored: that many `rows`, with the `known_digest`.

    A record of format 1 has no digest, so there only plain damage shows.
    """
    if array is None or array.shape != (rows,) or array.dtype != np.float64:
        return False
    if known_digest:
        return array_digest(array) == known_digest
    return bool(np.isfinite(array).all())


def result_path(folder: Path, kind: str, detector: str, seed: int, series: str) -> Path:
    """Return the file in a run's `folder` that holds one result. `kind` is `records` or `scores`."""
    name = Path(series).with_suffix(".json" if kind == "records" else ".npy")
    return folder / kind / folder_name(detector) / f"seed{seed}" / name


def digest(content: Any) -> str:
    """Return a short digest of anything that can be written as JSON."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: Any) -> Any:
    """Return what a cell held before `guarded` put an apostrophe in front of it."""
    if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with an apostrophe before any text that a spreadsheet would run as a formula."""
    table = table.rename(columns=_guard)
    for column in table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        table[column] = table[column].map(_guard)
    return table


def write_csv(path: Path, table: pd.DataFrame, float_format: str | None = None) -> None:
    with replacing(path) as partial:
        guarded(table).to_csv(partial, index=False, float_format=float_format, lineterminator="\n")


def folder_name(detector: str) -> str:
    """Return a detector's label as a safe file name, though its settings may hold slashes or be very long."""
    name = quote(detector, safe="+[]=,")
    name = re.sub(r"^\.", "%2E", name)  # `..` would be another folder
    if len(name) > _LONGEST_FOLDER_NAME:
        name = name[: _LONGEST_FOLDER_NAME - DIGEST_LENGTH] + digest(detector)
    return name
