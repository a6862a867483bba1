"""Where a pipe's rows go: standard output, or the end of a file in which each row stands once."""

import csv
import sys
from pathlib import Path

import pandas as pd

from tab_ncl.files import guarded

_RECALLED_BYTES = 2**26  # of the file's end; a restart cannot have written more than that unsaved


class OutputWriter:
    """Appends rows to the file at `path` or, if that is None, prints them. `flagged` says if any new one had a flag."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.flagged = False
        self._header = ""
        self._written: set[tuple] = set()

    def write(self, rows: pd.DataFrame) -> None:
        """Write the rows, but for any that the file has from an earlier run."""
        header, *lines = guarded(rows).to_csv(index=False, lineterminator="\n").splitlines(keepends=True)
        start = "" if self._header else self._resume(header)
        new = [not self._written or self._key(line) not in self._written for line in lines]
        self.flagged |= bool(rows["flag"][new].any())
        text = start + "".join(line for line, is_new in zip(lines, new, strict=True) if is_new)
        if self.path is None:
            print(text, end="", file=sys.stdout, flush=True)
            return
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)

    def _resume(self, header: str) -> str:
        """Note the rows that a killed run wrote after its last save, and return what must come before the new rows.

        A last line that the kill tore in two is cut off.
        """
        self._header = header
        if not (self.path and self.path.is_file()):
            return header
        with self.path.open("rb+") as file:
            is_ours = file.readline() == header.encode()
            start = file.seek(max(self.path.stat().st_size - _RECALLED_BYTES, 0))
            whole, _, torn = file.read().rpartition(b"\n")
            if not is_ours:
                return "\n" + header if torn else header
            file.truncate(start + len(whole) + 1)
        self._written = set(map(self._key, whole.decode(errors="replace").split("\n")[1:]))
        return ""

    def _key(self, line: str) -> tuple:
        """Return what identifies a row: its series and time. Any input has row numbers, so those need the score too."""
        names, cells = csv.reader([self._header, line])
        score_column = names.index("score")
        key = cells[:score_column]
        if "row" in names and len(cells) > score_column:
            key.append(cells[score_column][:6])  # the first digits, since the last may differ by rounding
        return tuple(key)
