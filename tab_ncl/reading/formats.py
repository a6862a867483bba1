"""From a file of any kind that we read to a frame of cells. Each kind has its library."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from warnings import warn
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from tab_ncl.errors import TabNclError, describe
from tab_ncl.limits import require_within_limits
from tab_ncl.reading.delimited import RawTable, read_delimited
from tab_ncl.reading.exports import json_table, one_influx_table
from tab_ncl.reading.open_document import merged_rows
from tab_ncl.reading.options import EXCEL, JSON, PARQUET, NoRows, ReadOptions, content_suffix

MAX_BYTES = 2_000_000_000
_ENCODINGS = ("utf-8", "windows-1252", "utf-16le", "utf-16be")


def _only_member(path: Path, mode: str) -> IO[bytes]:
    """Open the one file in a zip archive. `mode` is there so that this is called as `open` is."""
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(members) != 1:
            raise TabNclError(f"{path} holds {len(members)} files; unpack it, and name one.")
        return archive.open(members[0])


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}


_DAMAGE = (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, CalamineError, ParseError)
"""What the libraries raise for a file that is damaged, or is not what its suffix says."""


def read_cells(path: Path, options: ReadOptions, likely_delimiter: str | None = None) -> RawTable:
    """Read a file of any kind that we know, which its suffix tells. The other parameters are `read_delimited`'s."""
    if not path.is_file():
        raise TabNclError(f"{path} is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise TabNclError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:g} GB; split it.")
    suffix = content_suffix(path)
    try:
        if suffix in PARQUET:
            return _read_parquet(path)
        if suffix == ".npy":
            return _read_array(path)
        if suffix in EXCEL:
            return _read_workbook(path, options)
        text = decoded(_content(path), options.encoding, path.name)
        if suffix in JSON:
            return RawTable(json_table(text))
        text = one_influx_table(text)
    except TabNclError:
        raise
    except RecursionError as error:
        raise TabNclError(f"{path} is nested too deeply to be a table.") from error
    except _DAMAGE as error:
        kind = "Parquet" if suffix in PARQUET else "".join(path.suffixes[-2:])
        raise TabNclError(f"{path} cannot be read as {kind}: {describe(error)}") from error
    return read_delimited(text, path.name, options, likely_delimiter)


def read_names(path: Path) -> pd.DataFrame:
    """Read a table that need hold no numbers, with every cell as text."""
    raw = read_cells(path, ReadOptions(header=True))
    return raw.as_written() if raw.as_written else raw.frame.fillna("").astype(str)


def _content(path: Path) -> bytes:
    """Return a file's bytes, unpacked if it is compressed."""
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        file.seek(MAX_BYTES)  # which unpacks that much without keeping it
        if file.read(1):
            raise TabNclError(f"Unpacked, {path} is larger than the limit of {MAX_BYTES / 1e9:g} GB; split it.")
        file.seek(0)
        return file.read()


def decoded(content: bytes, encoding: str | None, name: str) -> str:
    """Return the bytes as text, in the given `encoding` or else in a usual one. `name` is for the errors."""
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise TabNclError(f"{name} cannot be read with --encoding {encoding}: {error}.") from error
    found = UnicodeDammit(content, user_encodings=list(_ENCODINGS[:2]))
    text = found.unicode_markup or ""
    if "\0" in text or (content and found.original_encoding not in _ENCODINGS):
        raise TabNclError(
            f"{name} is neither text in UTF-8, UTF-16 or Windows-1252 nor Parquet; --encoding names another."
        )
    return text


def _read_parquet(path: Path) -> RawTable:
    with pq.ParquetFile(path) as file:
        require_within_limits(file.metadata.num_rows, file.metadata.num_columns)
    frame = pd.read_parquet(path)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype):  # the rest of the reader knows only NumPy's types
            frame[name] = pa.array(frame[name]).to_pandas().set_axis(frame.index)
    only_counts_rows = isinstance(frame.index, pd.RangeIndex)
    return RawTable(frame.reset_index(drop=only_counts_rows, allow_duplicates=True))


def _read_array(path: Path) -> RawTable:
    array = np.load(path)
    if array.ndim not in (1, 2):
        raise TabNclError(f"{path} must have shape (T,) or (T, D), but it has {array.shape}.")
    frame = pd.DataFrame(array)
    if array.dtype.names:
        return RawTable(frame)
    return RawTable(frame.set_axis([""] * frame.shape[1], axis=1), has_header=False)


def _read_workbook(path: Path, options: ReadOptions) -> RawTable:
    """Read a workbook's longest sheet. A sheet has titles and totals as a text file has, so it goes the same way."""
    is_excel = path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(str(path)) as workbook:
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=is_excel) for name in workbook.sheet_names]
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise NoRows(f"{path} is empty.")
    longest = max(sheets, key=lambda sheet: sheet.height)
    others = [sheet.name for sheet in sheets if sheet is not longest]
    if others:
        warn(f"The sheet {longest.name!r} is read, as the longest; {others} are left out.", stacklevel=1)

    cells = pd.DataFrame(longest.to_python(skip_empty_area=False), dtype=object)
    merged = longest.merged_cell_ranges if is_excel else merged_rows(path, longest.name)
    for (top, left), (bottom, _) in merged:  # a merged cell counts for each of its rows
        cells.iloc[top : bottom + 1, left : left + 1] = cells.get(left, {}).get(top, "")
    text = cells.map(_as_shown).to_csv(index=False, header=False)
    return read_delimited(text, path.name, replace(options, delimiter=","))


def _as_shown(cell: Any) -> str:
    """Return a workbook's cell as text. A workbook stores 7 as 7.0, which would be another name for a series."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell)
