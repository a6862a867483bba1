"""Finding the table in a text file: its delimiter, its header, and where its rows begin."""

import csv
import io
import re
from collections import Counter
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple
from warnings import warn

import pandas as pd
from charset_normalizer import from_path

from tab_ncl.errors import TabNclError
from tab_ncl.reading.cells import kind
from tab_ncl.reading.options import ReadOptions

_DELIMITERS = "\t;|,"  # the comma is last, because it may be a decimal mark
_SAMPLE_ROWS = 200
_ONE_COLUMN = "\x1f"


class RawTable(NamedTuple):
    frame: pd.DataFrame
    has_header: bool = True
    likely_decimal: str | None = None


def read_delimited(path: Path, options: ReadOptions) -> RawTable:
    decoded = from_path(path).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise TabNclError(f"{path} is neither text nor Parquet; save it as CSV.")
    lines = [line for line in re.split(r"\r\n|\r|\n", text) if line.strip()]
    if not lines:
        raise TabNclError(f"{path} is empty.")
    delimiter = options.delimiter or _delimiter(lines[:_SAMPLE_ROWS], options)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        sample = [(row, reader.line_num) for row in islice(reader, _SAMPLE_ROWS)]
        rows = [row for row, _ in sample]
        usual = _usual_kinds(rows)
        names, first = _header(rows, usual, options.header)
        if (skipped := first - bool(names)) > 0:
            warn(f"{skipped} line(s) of titles or units above the data of {path.name} were skipped.", stacklevel=2)
        width = max(len(names), *map(len, rows[first:]), 0)
        body = "\n".join(_without_footer(lines[sample[first - 1][1] if first else 0 :], delimiter, usual))
        frame = pd.read_csv(
            io.StringIO(body),
            sep=delimiter,
            names=range(width),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            decimal=options.decimal or ".",
            float_precision="round_trip",
            low_memory=False,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise TabNclError(
            f"{path} is not a regular table ({str(error).strip()}); --delimiter may settle it."
        ) from error
    if width > 1 and (empty := frame.isna().all(axis=1)).any():
        warn(f"{empty.sum()} row(s) of {path.name} hold only delimiters, and were skipped.", stacklevel=2)
        frame = frame[~empty].reset_index(drop=True)
    if names and frame.iloc[:, len(names) :].notna().any(axis=None):
        raise TabNclError(
            f"The rows of {path} have more fields than its header has names ({len(names)}); "
            "--delimiter or --no-header may settle it."
        )
    frame.columns = [name.strip() for name in names] + [""] * (width - len(names))
    return RawTable(frame, bool(names), "," if delimiter in (";", _ONE_COLUMN) else None)


def _delimiter(lines: list[str], options: ReadOptions) -> str:
    body = lines[len(lines) // 2 :]
    for delimiter in _DELIMITERS:
        if 2 * sum(len(row) > 1 for row in csv.reader(body, delimiter=delimiter)) > len(body):
            break
    else:
        spaced = all(len(line.split()) > 1 and {kind(cell) for cell in line.split()} == {"number"} for line in body)
        return " " if spaced and kind(body[-1]) != "number" else _ONE_COLUMN
    if delimiter != "," or options.decimal == "." or not all(re.fullmatch(r"-?\d+(,\d+([eE].\d+)?)?", x) for x in body):
        return delimiter
    # Rows like 3,14 are one number or two, and only a header can tell.
    above = [line for line in lines if kind(line) == "text"]
    if options.decimal == "," or (above and "," not in above[-1]):
        return _ONE_COLUMN
    if above:
        return ","
    raise TabNclError(f"A row like {body[-1]} could be one number or two; give --decimal , or --delimiter ,")


def _usual_kinds(rows: list[list[str]]) -> dict[int, str]:
    """The columns that hold numbers or dates, judged by the later rows."""
    columns = zip_longest(*rows[len(rows) // 2 :], fillvalue="")
    counted = (Counter(found for found in map(kind, column) if found != "empty").most_common(1) for column in columns)
    return {index: top[0][0] for index, top in enumerate(counted) if top and top[0][0] != "text"}


def _fit(row: list[str], usual: dict[int, str]) -> int:
    """How many cells are what their column usually holds; -1 for a row of words, such as a title or a total."""
    found = [(kind(row[index]), wanted) for index, wanted in usual.items() if index < len(row)]
    fitting, words = sum(cell == wanted for cell, wanted in found), sum(cell == "text" for cell, _ in found)
    return -1 if ("text", "date") in found or words >= max(fitting, 1) else fitting


def _header(rows: list[list[str]], usual: dict[int, str], has_header: bool | None) -> tuple[list[str], int]:
    """The names, if there are any, and the first row of data."""
    fits = [_fit(row, usual) for row in rows]
    if max(fits) < 1:
        raise TabNclError("No row of numbers was found; --delimiter may settle it.")
    # Notes above the table may hold a date or a number, but not a whole row of them.
    first = fits.index(max(fits))
    words = [[kind(cell) for cell in row].count("text") for row in rows[:first]]
    above = [index for index in range(first) if fits[index] < 0 or (fits[index] == 0 and words[index])]
    start = above[-1] + 1 if above else 0
    # A title has one cell, and the header has the most words.
    candidates = [index for index in above if len(rows[first]) == 1 or _filled(rows[index]) > 1 or not rows[index][0]]
    if candidates and has_header is not False:
        return rows[max(candidates, key=lambda index: (words[index], index))], start
    top = next(index for index in range(start, first + 1) if _filled(rows[index]))
    if has_header or (has_header is None and _is_numbered(rows[top:])):
        return rows[top], top + 1
    return [], start


def _without_footer(lines: list[str], delimiter: str, usual: dict[int, str]) -> list[str]:
    while len(usual) > 1 and len(lines) > 1 and _fit(next(csv.reader(lines[-1:], delimiter=delimiter)), usual) < 0:
        warn(f"The closing line {lines.pop()!r} is not data, and was skipped.", stacklevel=3)
    return lines


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_numbered(rows: list[list[str]]) -> bool:
    """Whether the first row is the 0,1,2 that pandas writes for columns without names."""
    cells = rows[0][1:] if rows[0][0] == "" else rows[0]
    counts = cells == [str(index) for index in range(len(cells))]
    return counts and (len(rows[0]) > 2 or not any(row[-1].lstrip("-").isdigit() for row in rows[1:]))
