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
from tab_ncl.reading.options import COMPRESSIONS, EXCEL, JSON, PARQUET, NoRows, ReadOptions

MAX_BYTES = 2_000_000_000
_ENCODINGS = ("utf-8", "windows-1252", "utf-16le", "utf-16be")


def _only_member(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(members) != 1:
            raise TabNclError(f"{path} holds {len(members)} files; unpack it, and name one.")
        return archive.open(members[0])


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}


def read_cells(path: Path, options: ReadOptions, likely_delimiter: str | None = None) -> RawTable:
    if not path.is_file():
        raise TabNclError(f"{path} is not a file.")
    if path.stat().st_size > MAX_BYTES:
        raise TabNclError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:g} GB; split it.")
    suffix = (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
    try:
        if suffix in PARQUET:
            with pq.ParquetFile(path) as file:
                require_within_limits(file.metadata.num_rows, file.metadata.num_columns)
            frame = pd.read_parquet(path)
            for name in [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.ArrowDtype)]:
                frame[name] = pa.array(frame[name]).to_pandas().set_axis(frame.index)
            return RawTable(frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex), allow_duplicates=True))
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
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, CalamineError) as error:
        kind = "Parquet" if suffix in PARQUET else "".join(path.suffixes[-2:])
        raise TabNclError(f"{path} cannot be read as {kind}: {describe(error)}") from error
    return read_delimited(text, path.name, options, likely_delimiter)


def read_names(path: Path) -> pd.DataFrame:
    """Read a table that need hold no numbers, with every cell as text."""
    raw = read_cells(path, ReadOptions(header=True))
    return raw.as_written() if raw.as_written else raw.frame.fillna("").astype(str)


def _content(path: Path) -> bytes:
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        file.seek(MAX_BYTES)  # which unpacks that much without keeping it
        if file.read(1):
            raise TabNclError(f"Unpacked, {path} is larger than the limit of {MAX_BYTES / 1e9:g} GB; split it.")
        file.seek(0)
        return file.read()


def decoded(content: bytes, encoding: str | None, name: str) -> str:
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


def _read_array(path: Path) -> RawTable:
    array = np.load(path)
    if array.ndim not in (1, 2):
        raise TabNclError(f"{path} must have shape (T,) or (T, D), but it has {array.shape}.")
    frame = pd.DataFrame(array)
    return RawTable(frame) if array.dtype.names else RawTable(frame.set_axis([""] * frame.shape[1], axis=1), False)


def _read_workbook(path: Path, options: ReadOptions) -> RawTable:
    """Read a workbook's longest sheet. A sheet has titles and totals as a text file has, so it goes the same way."""
    with CalamineWorkbook.from_path(str(path)) as workbook:
        sheets = {name: sheet for name in workbook.sheet_names if (sheet := workbook.get_sheet_by_name(name)).height}
    if not sheets:
        raise NoRows(f"{path} is empty.")
    largest = max(sheets, key=lambda name: sheets[name].height)
    others = [name for name in sheets if name != largest]
    if others:
        warn(f"The sheet {largest!r} is read, as the longest; {others} are left out.", stacklevel=1)
    cells = pd.DataFrame(sheets[largest].to_python(skip_empty_area=False), dtype=object)
    for (top, left), (bottom, _) in sheets[largest].merged_cell_ranges or ():
        cells.iloc[top : bottom + 1, left : left + 1] = cells.get(left, {}).get(top, "")
    text = cells.map(lambda cell: str(cell).removesuffix(".0" * isinstance(cell, float))).to_csv(
        index=False, header=False
    )
    return read_delimited(text, path.name, replace(options, delimiter=","))
