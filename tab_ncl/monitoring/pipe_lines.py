"""From the bytes on standard input to the lines that are rows of its table."""

import csv
from collections.abc import Callable, Iterator
from typing import NamedTuple
from warnings import warn

from tab_ncl.detectors.fit import Fit
from tab_ncl.errors import TabNclError, describe
from tab_ncl.reading.cells import EXCEL_ERROR, cell_kind
from tab_ncl.reading.delimited import find_delimiter
from tab_ncl.reading.formats import decoded
from tab_ncl.reading.options import Dialect, ReadOptions

_NAME = "standard input"


class Line(NamedTuple):
    """A line's `number`, counted from 1, and its `text`."""

    number: int
    text: str


def warn_of_skipped(line: Line, why: str) -> None:
    warn(f"Line {line.number} of {_NAME}, {line.text[:60]!r}, is skipped: {why.rstrip('.')}.", stacklevel=1)


def batches_of_lines(
    read: Callable[[], bytes], was_stopped: Callable[[], bool], encoding: str | None
) -> Iterator[list[Line]]:
    """Yield whatever whole lines have arrived, each time that any bytes do.

    Args:
        read: Waits for some bytes and returns them. It returns none once the input has ended or was stopped.
        was_stopped: Whether a signal stopped the input. Its last line may then be cut off, and is no row.
        encoding: The user's `--encoding`.
    """
    rest = b""
    number = 0
    while True:
        chunk = read()
        rest += chunk
        if not chunk and not was_stopped():
            rest += b"\n"  # the last line need not end in a line break
        *whole, rest = rest.split(b"\n")
        lines = []
        for content in whole:
            number += 1
            if not content:
                continue
            try:
                lines.append(Line(number, decoded(content, encoding, "it").strip("\r")))
            except TabNclError as error:
                warn_of_skipped(Line(number, ascii(content)), str(error))
        yield [line for line in lines if line.text.strip()]
        if not chunk:
            break
    if rest:
        warn_of_skipped(Line(number + 1, rest.decode(errors="replace")), "it was cut off")


class RowFilter:
    """Tells rows from other lines, one line at a time. The first header or row fixes the table's columns.

    Attributes:
        delimiter: The table's delimiter, once its columns are fixed.
        names: The names of its columns from then on. Without a header, they are empty strings.
    """

    def __init__(self, options: ReadOptions, known: Dialect, fit: Fit) -> None:
        self.delimiter = ""
        self.names = list[str]()
        self._options = options
        self._known = known
        self._fit = fit

    def is_row(self, line: Line) -> bool:
        """Whether the line is a row. Any other line but the header gets a warning."""
        try:
            delimiter = self.delimiter or self._options.delimiter
            delimiter = delimiter or find_delimiter([line.text], self._options, self._known.delimiter)
            cells = [cell.strip() for cell in next(csv.reader([line.text], delimiter=delimiter, strict=True))]
        except (csv.Error, TabNclError) as error:
            warn_of_skipped(line, describe(error))
            return False

        if line.text.startswith("#") and not EXCEL_ERROR.match(line.text):
            problem = "it is a comment"
        elif self.names:
            problem = self._problem_with(cells)
        elif self._is_header(cells):
            self.delimiter = delimiter
            self.names = cells
            return False
        elif _are_words(cells) or len(cells) < self._fit.training.channels:
            problem = "it is neither a header nor a row"
        else:
            self.delimiter = delimiter
            self.names = [""] * len(cells)
            problem = ""
        if problem:
            warn_of_skipped(line, problem)
        return not problem

    def _is_header(self, cells: list[str]) -> bool:
        """Whether the first line is a header. One that lacks the detector's channels is an error."""
        channels = self._known.channels
        has_channels = bool(channels) and set(channels) <= set(cells)
        is_header = self._options.header
        if is_header is None:
            is_header = has_channels or (_are_words(cells) and len(cells) > 1)
        if is_header and self._fit.channels and not (has_channels or self._options.channels):
            raise TabNclError(f"The header of {_NAME} has {cells}, but the channels are {channels}.")
        return is_header

    def _problem_with(self, cells: list[str]) -> str:
        """Return why a later line is no row, or the empty string."""
        if cells == self.names and any(cells):
            return "it repeats the header"
        if len(cells) != len(self.names):
            return f"it has {len(cells)} field(s), not {len(self.names)}"
        if _are_words(cells):
            return "it holds no number and no time"
        return ""


def _are_words(cells: list[str]) -> bool:
    kinds = {cell_kind(cell) for cell in cells}
    return "text" in kinds and not kinds & {"number", "date"}
