"""Scoring lines as they arrive on standard input."""

import csv
import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase
from warnings import catch_warnings, warn

import pandas as pd

from tab_ncl.errors import TabNclError, describe
from tab_ncl.monitoring.findings import Findings
from tab_ncl.monitoring.request import Request
from tab_ncl.monitoring.watch import Watch
from tab_ncl.reading.cells import kind
from tab_ncl.reading.delimited import find_delimiter, parsed
from tab_ncl.reading.formats import decoded
from tab_ncl.reading.options import NO_COLUMN

_NAME = "standard input"
Line = tuple[int, str]
"""With its number, from 1."""


class Pipe:
    """Gives `write` the rows of `detect`, each once its score is final."""

    def __init__(self, request: Request, write: Callable[[pd.DataFrame], None]) -> None:
        if not request.load:
            raise TabNclError("Standard input needs a fitted detector: give --load.")
        if unsuited := [name for name in ("events", "plot", "resample") if getattr(request, name)]:
            raise TabNclError(f"--{unsuited[0]} needs a whole file, and cannot be used with standard input.")
        options = replace(request.reading, label_column=request.reading.label_column or NO_COLUMN)
        self.watch, self.write = Watch(replace(request, reading=options), lambda sentence: None), write
        self.watch.detector.stream()  # says why, if it cannot stream
        self.options, self.save = options, request.save
        self.delimiter, self.names = "", list[str]()
        """From the first line that is a header or a row. Without a header, the names are empty."""
        self.stopped_by: int | None = None
        self._rows, self._warned, self._is_reading = 0, set[str](), False

    def run(self, source: BufferedIOBase) -> None:
        """However it ends, the waiting rows are written and the state is saved."""
        with self._catching_signals():
            try:
                for lines in self._batches(source):
                    self._feed([line for line in lines if self._is_row(line)])
            finally:
                try:
                    self._write(self.watch.flush())
                finally:
                    if self.save:
                        self.watch.save(self.save)

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM end the input. They interrupt only the wait for it, and never a batch or the saving."""

        def stop(number: int, frame: object) -> None:
            self.stopped_by, was_reading, self._is_reading = number, self._is_reading, False
            if was_reading:
                raise EOFError

        signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        handlers = {number: signal.signal(number, stop) for number in signals}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _batches(self, source: BufferedIOBase) -> Iterator[list[Line]]:
        """Whatever whole lines have arrived."""
        rest, number, chunk = b"", 0, b"\n"
        while chunk:
            try:
                self._is_reading = True
                chunk = b"" if self.stopped_by else source.read1(2**20)
                self._is_reading = False
            except EOFError:
                chunk = b""
            *whole, rest = (rest + (chunk or b"\n" * (not self.stopped_by))).split(b"\n")
            lines = []
            for content in whole:
                number += 1
                if not content:
                    continue
                try:
                    lines.append((number, decoded(content, self.options.encoding, "it").strip("\r")))
                except TabNclError as error:
                    _skip((number, ascii(content)), str(error))
            yield [line for line in lines if line[1].strip()]
        if rest:
            _skip((number + 1, rest.decode(errors="replace")), "it was cut off")

    def _is_row(self, line: Line) -> bool:
        text, known = line[1], self.watch.reading
        assert known is not None
        try:
            delimiter = (
                self.delimiter or self.options.delimiter or find_delimiter([text], self.options, known.delimiter)
            )
            cells = [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, strict=True))]
        except (csv.Error, TabNclError) as error:
            return _skip(line, describe(error))
        kinds = {kind(cell) for cell in cells}
        is_words = "text" in kinds and not kinds & {"number", "date"}
        if re.match(r"#(?![A-Z/0]+[!?]?(\W|$))", text):  # Excel's errors are gaps
            return _skip(line, "it is a comment")
        if not self.names:
            has_channels = bool(known.channels) and set(known.channels) <= set(cells)
            is_header = (
                has_channels or (is_words and len(cells) > 1) if self.options.header is None else self.options.header
            )
            if not is_header and (is_words or len(cells) < self.watch.detector.channel_count):
                return _skip(line, "it is neither a header nor a row")
            if is_header and self.watch.detector.channels and not (has_channels or self.options.channels):
                raise TabNclError(f"The header of {_NAME} has {cells}, but the channels are {known.channels}.")
            self.delimiter, self.names = delimiter, cells if is_header else [""] * len(cells)
            return not is_header
        if cells == self.names and any(cells):
            return _skip(line, "it repeats the header")
        if len(cells) != len(self.names):
            return _skip(line, f"it has {len(cells)} field(s), not {len(self.names)}")
        return _skip(line, "it holds no number and no time") if is_words else True

    def _feed(self, lines: list[Line]) -> None:
        """Rows that cannot be taken together are taken by halves, until the bad one is alone."""
        if not lines:
            return
        try:
            with catch_warnings(record=True, action="always") as caught:
                table = self.watch.read(parsed([text for _, text in lines], self.names, self.delimiter, self.options))
                table = replace(table, channels=table.channels.set_axis(table.channels.index + self._rows))
                self.watch.require_known(table)
        except TabNclError as error:
            if len(lines) == 1:
                _skip(lines[0], str(error))
            else:
                self._feed(lines[: len(lines) // 2])
                self._feed(lines[len(lines) // 2 :])
            return
        with catch_warnings(record=True, action="always") as more:
            found = self.watch.feed(table, piped=True)
        self._rows += len(lines)
        for message in (str(each.message) for each in (*(caught or ()), *(more or ()))):
            if message not in self._warned:
                self._warned.add(message)
                warn(message, stacklevel=1)
        self._write(found)

    def _write(self, found: list[Findings]) -> None:
        if rows := [each.rows() for each in found if len(each.places)]:
            self.write(pd.concat(rows).sort_index())


def _skip(line: Line, why: str) -> bool:
    warn(f"Line {line[0]} of {_NAME}, {line[1][:60]!r}, is skipped: {why.rstrip('.')}.", stacklevel=1)
    return False
