"""Finding the table in a text file: its delimiter, its header, and where its rows begin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from typing import NamedTuple
from warnings import warn

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.reading.cells import kind
from tab_ncl.reading.options import NoRows, ReadOptions

_DELIMITERS = "\t;|,"  # the comma is last, because it may be a decimal mark
_SAMPLE_ROWS, _NAMED_LINES = 200, 5
_QUOTED_CELL = re.compile(r'(?:^|(?<=[,;|\t])) *"(?:[^"]|"")*+"?', re.MULTILINE)
ONE_COLUMN = "\x1f"


class RawTable(NamedTuple):
    frame: pd.DataFrame
    has_header: bool = True
    delimiter: str | None = None
    as_written: Callable[[], pd.DataFrame] | None = None
    """For text: every cell as a string, where `frame` has made numbers of 007 and 1.013, and a gap of NA."""


def read_delimited(text: str, name: str, options: ReadOptions, likely_delimiter: str | None = None) -> RawTable:
    every_line = re.split(r"\r\n|\r|\n", text)
    if '"' in text and any(line.count('"') % 2 for line in every_line):
        every_line = _QUOTED_CELL.sub(partial(_on_one_line, name), "\n".join(every_line)).split("\n")
    lines = [line for line in every_line if line.strip()]
    if not lines:
        raise NoRows(f"{name} is empty.")
    delimiter = options.delimiter or find_delimiter(lines[:_SAMPLE_ROWS], options, likely_delimiter)
    try:
        rows = [_cells(line, delimiter) for line in lines[:_SAMPLE_ROWS]]
        usual = _usual_kinds(
            rows + [_cells(line, delimiter) for line in lines[_SAMPLE_ROWS :: len(lines) // _SAMPLE_ROWS + 1]]
        )
        header, first = _header(rows, usual, options.header)
        names = [] if header is None else rows[header]
        _name_skipped([line for index, line in enumerate(lines[:first]) if index != header], "above the data", name)
        body = _data_lines(lines[first:], None if header is None else lines[header], delimiter, usual, name)
        width = max(len(names), *map(len, rows[first:]), 0)
        raw = parsed(body, [cell.strip() for cell in names] + [""] * (width - len(names)), delimiter, options)
    except (csv.Error, pd.errors.ParserError) as error:
        raise TabNclError(
            f"{name} is not a regular table ({str(error).strip()}); --delimiter may settle it."
        ) from error
    frame = raw.frame
    if width > 1 and (empty := frame.isna().all(axis=1)).any():
        warn(f"{empty.sum()} row(s) of {name} hold only delimiters, and were skipped.", stacklevel=2)
        frame = frame[~empty]
    if names and frame.iloc[:, len(names) :].notna().any(axis=None):
        raise TabNclError(
            f"The rows of {name} have more fields than its header has names ({len(names)}); "
            "--delimiter or --no-header may settle it."
        )
    return raw._replace(frame=frame)


def parsed(lines: list[str], names: list[str], delimiter: str, options: ReadOptions) -> RawTable:
    """Parse lines that are known to be rows. Names that are all empty stand for no header."""

    def read(**how: object) -> pd.DataFrame:
        layout = {"sep": delimiter, "names": range(len(names)), "index_col": False, "skipinitialspace": True}
        frame = pd.read_csv(io.StringIO("\n".join(lines)), skip_blank_lines=False, low_memory=False, **layout, **how)
        return frame.set_axis(names, axis=1)

    frame = read(decimal=options.decimal or ".", float_precision="round_trip")
    return RawTable(frame, any(names), delimiter, partial(read, dtype=str, keep_default_na=False))


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _name_skipped(lines: list[str], where: str, name: str) -> None:
    if lines:
        shown = ", ".join(repr(line[:60]) for line in lines[:_NAMED_LINES]) + (
            ", ..." if len(lines) > _NAMED_LINES else ""
        )
        warn(f"{len(lines)} line(s) {where} of {name} are not data, and were skipped: {shown}.", stacklevel=3)


def find_delimiter(lines: list[str], options: ReadOptions, likely: str | None) -> str:
    body = lines[len(lines) // 2 :]
    regular = {}  # for each delimiter that splits most rows: how many lines, the header too, have the usual width
    for each in _DELIMITERS:
        widths = [len(_cells(line, each)) for line in lines]
        if 2 * sum(width > 1 for width in widths[-len(body) :]) > len(body):
            regular[each] = sum(width >= sorted(widths[-len(body) :])[len(body) // 2] for width in widths)
    delimiter = max(regular, key=regular.__getitem__, default="")
    if not delimiter:
        spaced = all(len(line.split()) > 1 and {kind(cell) for cell in line.split()} == {"number"} for line in body)
        return " " if spaced and kind(body[-1]) != "number" else ONE_COLUMN
    if delimiter != "," or options.decimal == "." or not all(re.fullmatch(r"-?\d+(,\d+([eE].\d+)?)?", x) for x in body):
        return delimiter
    # Rows like 3,14 are one number or two, and only a header can tell.
    above = [line for line in lines if kind(line) == "text"]
    if options.decimal == "," or (above and "," not in above[-1]):
        return ONE_COLUMN
    if above or likely in (",", ONE_COLUMN):
        return "," if above else str(likely)
    raise TabNclError(f"A row like {body[-1]} could be one number or two; give --decimal , or --delimiter ,")


def _usual_kinds(rows: list[list[str]]) -> dict[int, str]:
    """Return the columns that hold numbers or dates, judged by the later rows."""
    columns = zip_longest(*rows[len(rows) // 2 :], fillvalue="")
    counted = (Counter(found for found in map(kind, column) if found != "empty").most_common(1) for column in columns)
    return {index: top[0][0] for index, top in enumerate(counted) if top and top[0][0] != "text"}


def _fit(row: list[str], usual: dict[int, str]) -> int:
    """Return how many cells are what their column usually holds; -1 for a row of words, such as a title or a total."""
    found = [(kind(row[index]), wanted) for index, wanted in usual.items() if index < len(row)]
    fitting = sum(cell == wanted for cell, wanted in found)
    words = sum(cell == "text" for cell, _ in found)
    if ("date", "date") in found:
        return fitting
    return -1 if ("text", "date") in found or words >= max(fitting, 1) else fitting


def _header(rows: list[list[str]], usual: dict[int, str], has_header: bool | None) -> tuple[int | None, int]:
    """Return the row of names, if there is one, and the first row of data."""
    fits = [_fit(row, usual) for row in rows]
    if max(fits) < 1 and has_header:
        top = next(index for index, row in enumerate(rows) if _filled(row) == max(map(_filled, rows)))
        return top, top + 1
    if max(fits) < 1:
        if len(rows) == 1:
            raise NoRows("There is a header, but no rows.")
        raise TabNclError("No row holds numbers; --delimiter may help.")
    # Notes above the table may hold a date or a number, but not a whole row of them.
    first = fits.index(max(fits))
    words = [len({cell for cell in row if kind(cell) == "text"}) for row in rows[:first]]
    of_words = [index for index in range(first) if fits[index] < 0 or (fits[index] == 0 and words[index])]
    # A title has one cell, a fault code recurs, a comment starts with #, and the header has the most words.
    candidates = [
        index
        for index in of_words
        if (len(rows[first]) == 1 or _filled(rows[index]) > 1 or not rows[index][0])
        and (index == 0 or rows[index] not in rows[1:index] + rows[index + 1 : first])
    ]
    if candidates and has_header is not False:
        header = max(candidates, key=lambda index: (not rows[index][0].startswith("#"), words[index], index))
        below = header + 1
        has_units = fits[below] < 1 and _filled(rows[below]) > 0 and len(rows[first]) > 1
        has_units &= below in candidates or "date" in usual.values()
        return header, header + 1 + has_units
    start = next(index for index in range(first + 1) if index not in of_words)
    top = next(index for index in range(start, first + 1) if _filled(rows[index]))
    if has_header or (has_header is None and _is_numbered(rows[top:])):
        return top, top + 1
    return None, start


def _data_lines(lines: list[str], header: str | None, delimiter: str, usual: dict[int, str], name: str) -> list[str]:
    """Return the lines without comments, repeats of the header, and a footer of words."""
    skipped = [
        line for line in lines if line == header or (line[0] == "#" and _fit(_cells(line, delimiter), usual) < 0)
    ]
    skipped = [line for line in skipped if not re.match(r"#[A-Z/0]+[!?]?(\W|$)", line)]  # Excel's errors are gaps
    if skipped:
        unwanted = set(skipped)
        lines = [line for line in lines if line not in unwanted]
    while len(usual) > 1 and len(lines) > 1 and _fit(_cells(lines[-1], delimiter), usual) < 0:
        skipped.append(lines.pop())
    _name_skipped(skipped, "among or below the rows", name)
    return lines


def _on_one_line(name: str, cell: re.Match) -> str:
    """Return a quoted cell without its line breaks.

    A quoted cell may run over several lines, but not over lines that are rows of the table.
    """
    first, *others = cell[0].split("\n", 2)
    kinds = [kind(each) for each in re.split(f"[{_DELIMITERS}]", others[0])] if others else []
    if kinds.count("number") + kinds.count("date") >= min(len(kinds), 2) > 0:
        number = cell.string.count("\n", 0, cell.start()) + 1
        raise TabNclError(f"A quote opens on line {number} of {name} and swallows later rows; remove or close it.")
    return " ".join(cell[0].split()) if others else first


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_numbered(rows: list[list[str]]) -> bool:
    """Whether the first row is the 0,1,2 that pandas writes for columns without names."""
    cells = rows[0][1:] if rows[0][0] == "" else rows[0]
    counts = cells == [str(index) for index in range(len(cells))]
    return counts and (len(rows[0]) > 2 or not any(row[-1].lstrip("-").isdigit() for row in rows[1:]))
