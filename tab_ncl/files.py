"""Writing files whole or not at all, naming content by digest, and CSVs that are safe in a spreadsheet."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

_LONGEST_FOLDER_NAME = 200
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: Any) -> Any:
    """The text that a cell held before `write_csv` guarded it."""
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(path: Path, table: pd.DataFrame, float_format: str | None = None) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = table.rename(columns=_guard)
    for column in table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        table[column] = table[column].map(_guard)
    with replacing(path) as partial:
        table.to_csv(partial, index=False, float_format=float_format, lineterminator="\n")


def folder_name(detector: str) -> str:
    """A detector's label as a file name: settings may hold slashes."""
    name = quote(detector, safe="+[]=,")
    return name if len(name) <= _LONGEST_FOLDER_NAME else name[: _LONGEST_FOLDER_NAME - 16] + digest(detector)
