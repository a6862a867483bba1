"""Scoring lines as they arrive on standard input."""

import csv
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import BufferedIOBase, UnsupportedOperation
from select import select
from warnings import catch_warnings, warn

import pandas as pd

from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import digest
from tab_ncl.monitoring.monitor_store import opened
from tab_ncl.monitoring.request import DetectRequest
from tab_ncl.monitoring.series_result import SeriesResult
from tab_ncl.monitoring.session import DetectionSession
from tab_ncl.reading.cells import cell_kind
from tab_ncl.reading.delimited import find_delimiter, parse_rows
from tab_ncl.reading.formats import decoded
from tab_ncl.reading.options import NO_COLUMN

_NAME = "standard input"
_POLL_SECONDS = 0.2
_KNOWN_LINES = 16  # by which an input without timestamps is recognised when it is given again
Line = tuple[int, str]
"""With its number, from 1."""


class Pipe:
    """Gives `write` the rows of `detect`, each once its score is final."""

    def __init__(self, request: DetectRequest, write: Callable[[pd.DataFrame], None]) -> None:
        if not request.load:
            raise TabNclError("Standard input needs a fitted detector: give --load.")
        unsuited = [name for name in ("events", "plot", "resample", "until") if getattr(request, name)]
        if unsuited:
            raise TabNclError(f"--{unsuited[0]} needs a whole file, and cannot be used with standard input.")
        options = replace(request.read_options, label_column=request.read_options.label_column or NO_COLUMN)
        self.request = replace(request, read_options=options)
        self.options = options
        self.write = write
        self.delimiter = ""
        self.names = list[str]()
        """From the first line that is a header or a row. Without a header, the names are empty."""
        self.stopped_by: int | None = None
        self._rows = 0
        self._first = list[str]()
        self._warned = set[str]()

    def run(self, source: BufferedIOBase) -> None:
        """Score the lines as they arrive.

        However the input ends, the waiting rows are written. The state is saved only if every row was.
        """
        with opened(self.request) as self.store, self._catching_signals():
            self.session = DetectionSession(self.store, lambda sentence: None)
            self.store.detector.stream()  # says why, if it cannot stream
            batches = self._unseen(self._batches(source))
            broken = None
            while True:
                try:
                    lines = next(batches)
                except StopIteration:
                    break
                except OSError as error:
                    broken = error
                    break
                self._feed(lines)
            self._write(self.session.flush())
            if self.request.save:
                self.store.source = {"rows": self._rows, "first": self._first} if self._rows else self.store.source
                self.store.save(self.request.save)
            if broken:
                raise broken

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """Let Ctrl-C and SIGTERM end the input. They interrupt nothing, so none can arrive at a wrong moment."""
        signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        handlers = {
            each: signal.signal(each, lambda number, _: setattr(self, "stopped_by", number)) for each in signals
        }
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _read(self, source: BufferedIOBase) -> bytes:
        with suppress(UnsupportedOperation, AttributeError):  # what is no file never blocks
            while (
                os.name == "posix" and not self.stopped_by and not select([source.fileno()], [], [], _POLL_SECONDS)[0]
            ):
                pass
        return b"" if self.stopped_by else source.read1(2**20)

    def _unseen(self, batches: Iterator[list[Line]]) -> Iterator[list[Line]]:
        """Yield the lines that are new rows.

        Without timestamps, an input that starts as the last one did is that one, given again.
        """
        assert self.store.dialect is not None
        earlier = {} if self.store.dialect.time_columns else self.store.source
        known = earlier.get("first", [])
        repeated = 0
        held = list[Line]()
        for batch in batches:
            held += (rows := [line for line in batch if self._is_row(line)])
            self._first += [digest(text) for _, text in rows[: _KNOWN_LINES - len(self._first)]]
            if known and self._first[: len(known)] == known[: len(self._first)]:
                if len(self._first) < len(known):
                    continue
                warn(f"The first {earlier['rows']:,} rows were scored before, and are passed over.", stacklevel=1)
                repeated = self._rows = earlier["rows"]
            yield held[repeated:]
            known = []
            repeated = max(repeated - len(held), 0)
            held = []
        yield held

    def _batches(self, source: BufferedIOBase) -> Iterator[list[Line]]:
        """Yield whatever whole lines have arrived."""
        rest = b""
        number = 0
        chunk = b"\n"
        while chunk:
            chunk = self._read(source)
            has_ended = not chunk and not self.stopped_by  # the last line need not end in a line break
            *whole, rest = (rest + (b"\n" if has_ended else chunk)).split(b"\n")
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
        text = line[1]
        known = self.store.dialect
        assert known is not None
        try:
            delimiter = (
                self.delimiter or self.options.delimiter or find_delimiter([text], self.options, known.delimiter)
            )
            cells = [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, strict=True))]
        except (csv.Error, TabNclError) as error:
            return _skip(line, describe(error))
        kinds = {cell_kind(cell) for cell in cells}
        is_words = "text" in kinds and not kinds & {"number", "date"}
        if re.match(r"#(?![A-Z/0]+[!?]?(\W|$))", text):  # Excel's errors are gaps
            return _skip(line, "it is a comment")
        if not self.names:
            has_channels = bool(known.channels) and set(known.channels) <= set(cells)
            is_header = (
                has_channels or (is_words and len(cells) > 1) if self.options.header is None else self.options.header
            )
            if not is_header and (is_words or len(cells) < self.store.detector.fit_.training.channels):
                return _skip(line, "it is neither a header nor a row")
            if is_header and self.store.detector.fit_.channels and not (has_channels or self.options.channels):
                raise TabNclError(f"The header of {_NAME} has {cells}, but the channels are {known.channels}.")
            self.delimiter = delimiter
            self.names = cells if is_header else [""] * len(cells)
            return not is_header
        if cells == self.names and any(cells):
            return _skip(line, "it repeats the header")
        if len(cells) != len(self.names):
            return _skip(line, f"it has {len(cells)} field(s), not {len(self.names)}")
        return _skip(line, "it holds no number and no time") if is_words else True

    def _feed(self, lines: list[Line]) -> None:
        """Score some lines. Rows that cannot be taken together are taken by halves, until the bad one is alone."""
        if not lines:
            return
        try:
            with catch_warnings(record=True, action="always") as caught:
                table = self.session.read(
                    parse_rows([text for _, text in lines], self.names, self.delimiter, self.options)
                )
                table = replace(table, channels=table.channels.set_axis(table.channels.index + self._rows))
                self.session.require_known(table)
        except TabNclError as error:
            if len(lines) == 1:
                self._rows += not _skip(lines[0], str(error))
            else:
                self._feed(lines[: len(lines) // 2])
                self._feed(lines[len(lines) // 2 :])
            return
        with catch_warnings(record=True, action="always") as more:
            found = self.session.feed(table, piped=True)
        self._rows += len(lines)
        for message in (str(each.message) for each in (*(caught or ()), *(more or ()))):
            if message not in self._warned:
                self._warned.add(message)
                warn(message, stacklevel=1)
        self._write(found)

    def _write(self, found: list[SeriesResult]) -> None:
        rows = [each.rows().drop(columns="observed") for each in found]
        if rows:
            self.write(pd.concat(rows).sort_index())


def _skip(line: Line, why: str) -> bool:
    warn(f"Line {line[0]} of {_NAME}, {line[1][:60]!r}, is skipped: {why.rstrip('.')}.", stacklevel=1)
    return False
