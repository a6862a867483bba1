"""Finding the table in a text file: its delimiter, and the lines that are its rows."""

import csv
import io
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from warnings import warn

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.reading.cells import EXCEL_ERROR, cell_kind
from tab_ncl.reading.header import WORDS, ColumnKinds, column_kinds, find_header, row_fit
from tab_ncl.reading.options import NoRows, ReadOptions

ONE_COLUMN = "\x1f"
"""The delimiter of a file that has one column. No real text holds this character."""

_DELIMITERS = "\t;|,"  # the comma is last, because it may be a decimal mark
_SAMPLE_ROWS = 200  # that the delimiter and the header are found from
_NAMED_LINES = 5  # the most skipped lines that a warning shows
_QUOTED_CELL = re.compile(r'(?:^|(?<=[,;|\t])) *"(?:[^"]|"")*+"?', re.MULTILINE)
_NUMBER_WITH_COMMA = re.compile(r"-?\d+(,\d+([eE].\d+)?)?")


class RawTable(NamedTuple):
    """A source's cells, before any column has a role.

    Attributes:
        frame: The cells. Columns that pandas could read as numbers are numbers already.
        has_header: Whether the source names its columns.
        delimiter: That of a text file.
        as_written: For a text file: returns every cell as a string, where `frame` has made numbers of 007 and 1.013,
            and a gap of NA.
    """

    frame: pd.DataFrame
    has_header: bool = True
    delimiter: str | None = None
    as_written: Callable[[], pd.DataFrame] | None = None


def read_delimited(text: str, name: str, options: ReadOptions, likely_delimiter: str | None = None) -> RawTable:
    """Find the table in some text. Titles, comments and totals are skipped, with a warning.

    Args:
        text: A whole file.
        name: What messages call it.
        options: The user's choices.
        likely_delimiter: That of an earlier file from the same source, which settles an ambiguous one.
    """
    lines = _lines_of(text, name)
    if not lines:
        raise NoRows(f"{name} is empty.")
    delimiter = options.delimiter or find_delimiter(lines[:_SAMPLE_ROWS], options, likely_delimiter)
    try:
        raw, names = _table_in(lines, delimiter, name, options)
    except (csv.Error, pd.errors.ParserError) as error:
        problem = str(error).strip()
        raise TabNclError(f"{name} is not a regular table ({problem}); --delimiter may settle it.") from error

    frame = raw.frame
    is_empty = frame.isna().all(axis=1)
    if frame.shape[1] > 1 and is_empty.any():
        warn(f"{is_empty.sum()} row(s) of {name} hold only delimiters, and were skipped.", stacklevel=2)
        frame = frame[~is_empty]
    if names and frame.iloc[:, len(names) :].notna().any(axis=None):
        raise TabNclError(
            f"The rows of {name} have more fields than its header has names ({len(names)}); "
            "--delimiter or --no-header may settle it."
        )
    return raw._replace(frame=frame)


def _lines_of(text: str, name: str) -> list[str]:
    """Return the lines that are not blank. A quoted cell that runs over several lines is put on one."""
    lines = re.split(r"\r\n|\r|\n", text)
    if '"' in text and any(line.count('"') % 2 for line in lines):
        lines = _QUOTED_CELL.sub(partial(_on_one_line, name), "\n".join(lines)).split("\n")
    return [line for line in lines if line.strip()]


def _on_one_line(name: str, cell: re.Match) -> str:
    """Return a quoted cell without its line breaks. If it runs over rows of the table, its quote is a stray one."""
    lines = cell[0].split("\n", 2)
    if len(lines) == 1:
        return cell[0]
    kinds = [cell_kind(each) for each in re.split(f"[{_DELIMITERS}]", lines[1])]
    second_line_is_a_row = kinds.count("number") + kinds.count("date") >= min(len(kinds), 2)
    if second_line_is_a_row:
        number = cell.string.count("\n", 0, cell.start()) + 1
        raise TabNclError(f"A quote opens on line {number} of {name} and swallows later rows; remove or close it.")
    return " ".join(cell[0].split())


def _table_in(lines: list[str], delimiter: str, name: str, options: ReadOptions) -> tuple[RawTable, list[str]]:
    """Return the table among the lines, and the names in its header. There are none without a header."""
    first_rows = [_cells(line, delimiter) for line in lines[:_SAMPLE_ROWS]]
    stride = len(lines) // _SAMPLE_ROWS + 1
    later_rows = [_cells(line, delimiter) for line in lines[_SAMPLE_ROWS::stride]]
    kinds = column_kinds(first_rows + later_rows)
    header, first = find_header(first_rows, kinds, options.header)
    _warn_of_skipped([line for index, line in enumerate(lines[:first]) if index != header], "above the data", name)

    names = []
    header_line = None
    if header is not None:
        names = [cell.strip() for cell in first_rows[header]]
        header_line = lines[header]
    body = _data_lines(lines[first:], header_line, delimiter, kinds, name)
    width = max((len(row) for row in first_rows[first:]), default=0)
    unnamed = [""] * max(width - len(names), 0)
    return parse_rows(body, names + unnamed, delimiter, options), names


def _data_lines(lines: list[str], header: str | None, delimiter: str, kinds: ColumnKinds, name: str) -> list[str]:
    """Return the lines without comments, repeats of the header, and a footer of words."""

    def is_words(line: str) -> bool:
        return row_fit(_cells(line, delimiter), kinds) == WORDS

    skipped = [line for line in lines if line == header or (line[0] == "#" and is_words(line))]
    skipped = [line for line in skipped if not EXCEL_ERROR.match(line)]
    if skipped:
        unwanted = set(skipped)
        lines = [line for line in lines if line not in unwanted]
    if len(kinds) > 1:  # in a lone column, a last word may as well be a gap
        while len(lines) > 1 and is_words(lines[-1]):
            skipped.append(lines.pop())
    _warn_of_skipped(skipped, "among or below the rows", name)
    return lines


def parse_rows(lines: list[str], names: list[str], delimiter: str, options: ReadOptions) -> RawTable:
    """Parse lines that are known to be rows. `names` that are all empty stand for no header."""

    def read(**how: object) -> pd.DataFrame:
        layout = {"sep": delimiter, "names": range(len(names)), "index_col": False, "skipinitialspace": True}
        frame = pd.read_csv(io.StringIO("\n".join(lines)), skip_blank_lines=False, low_memory=False, **layout, **how)
        return frame.set_axis(names, axis=1)

    frame = read(decimal=options.decimal or ".", float_precision="round_trip")
    return RawTable(frame, any(names), delimiter, partial(read, dtype=str, keep_default_na=False))


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _warn_of_skipped(lines: list[str], where: str, name: str) -> None:
    if not lines:
        return
    shown = ", ".join(repr(line[:60]) for line in lines[:_NAMED_LINES])
    if len(lines) > _NAMED_LINES:
        shown += ", ..."
    warn(f"{len(lines)} line(s) {where} of {name} are not data, and were skipped: {shown}.", stacklevel=3)


def find_delimiter(lines: list[str], options: ReadOptions, likely: str | None) -> str:
    """Return the delimiter of a file's first lines, or `ONE_COLUMN`. `likely` settles only what they leave open."""
    body = lines[len(lines) // 2 :]  # the later half, which has no titles
    delimiter = _most_regular_delimiter(lines, len(body))
    if delimiter is None:
        return " " if _holds_spaced_numbers(body) else ONE_COLUMN
    if delimiter == "," and options.decimal != "." and all(_NUMBER_WITH_COMMA.fullmatch(line) for line in body):
        return _comma_or_one_column(lines, options, likely)
    return delimiter


def _most_regular_delimiter(lines: list[str], body_length: int) -> str | None:
    """Of the delimiters that split most of the body, return the one that gives most lines their full width."""
    full_lines = {}
    for delimiter in _DELIMITERS:
        widths = [len(_cells(line, delimiter)) for line in lines]
        body_widths = sorted(widths[-body_length:])
        if sum(width > 1 for width in body_widths) > body_length / 2:
            usual_width = body_widths[body_length // 2]
            full_lines[delimiter] = sum(width >= usual_width for width in widths)
    return max(full_lines, key=full_lines.__getitem__, default=None)


def _holds_spaced_numbers(lines: list[str]) -> bool:
    """Whether each line is several numbers with spaces between, and not one number such as 1 234."""
    for line in lines:
        cells = line.split()
        if len(cells) < 2 or any(cell_kind(cell) != "number" for cell in cells):
            return False
    return cell_kind(lines[-1]) != "number"


def _comma_or_one_column(lines: list[str], options: ReadOptions, likely: str | None) -> str:
    """Settle whether rows like 3,14 are two numbers or one: by the user's word, the header, or an earlier file."""
    if options.decimal == ",":
        return ONE_COLUMN
    headings = [line for line in lines if cell_kind(line) == "text"]
    if headings:
        return "," if "," in headings[-1] else ONE_COLUMN
    if likely in (",", ONE_COLUMN):
        return str(likely)
    raise TabNclError(f"A row like {lines[-1]} could be one number or two; give --decimal , or --delimiter ,")
