"""Scoring lines as they arrive on standard input."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import BufferedIOBase, UnsupportedOperation
from select import select
from warnings import catch_warnings, warn

import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.files import digest
from tab_ncl.monitoring.monitor_store import open_store
from tab_ncl.monitoring.pipe_lines import Line, RowFilter, batches_of_lines, warn_of_skipped
from tab_ncl.monitoring.pipe_session import PipeSession
from tab_ncl.monitoring.request import DetectRequest
from tab_ncl.monitoring.series_result import SeriesResult
from tab_ncl.reading.delimited import parse_rows
from tab_ncl.reading.options import NO_COLUMN

_POLL_SECONDS = 0.2  # how soon a signal is noticed while no input comes
_BYTES_AT_ONCE = 2**20
_KNOWN_LINES = 16  # an input without timestamps is recognised by this many of its first rows


class Pipe:
    """`detect` on a stream of bytes.

    Attributes:
        request: What the user asked for.
        write: Is called with the rows of the output, each once its score is final.
        stopped_by: The number of the signal that ended the input, if one did.
    """

    def __init__(self, request: DetectRequest, write: Callable[[pd.DataFrame], None]) -> None:
        if not request.load:
            raise TabNclError("Standard input needs a fitted detector: give --load.")
        unsuited = [name for name in ("events", "plot", "resample", "until") if getattr(request, name)]
        if unsuited:
            raise TabNclError(f"--{unsuited[0]} needs a whole file, and cannot be used with standard input.")
        label_column = request.read_options.label_column or NO_COLUMN  # a few rows of zeros would pass for labels
        self.request = replace(request, read_options=replace(request.read_options, label_column=label_column))
        self.write = write
        self.stopped_by: int | None = None
        self._rows = 0
        self._first_digests = list[str]()
        self._warned = set[str]()

    def run(self, source: BufferedIOBase) -> None:
        """Score the lines as they arrive.

        However the input ends, the waiting rows are written. The state is saved only if every row was.
        """
        options = self.request.read_options
        with open_store(self.request) as store, self._catching_signals():
            assert store.dialect is not None
            self._session = PipeSession(store)
            store.detector.stream()  # says why, if it cannot stream
            self._filter = RowFilter(options, store.dialect, store.detector.fit_)
            lines = batches_of_lines(lambda: self._read(source), lambda: bool(self.stopped_by), options.encoding)
            # Timestamps show by themselves which rows are new.
            earlier_input = {} if store.dialect.time_columns else store.source
            read_error = self._feed_all(self._new_rows(lines, earlier_input))

            self._write(self._session.flush())
            if self.request.save:
                if self._rows:
                    store.source = {"rows": self._rows, "first": self._first_digests}
                store.save(self.request.save)
            if read_error:
                raise read_error

    def _feed_all(self, batches: Iterator[list[Line]]) -> OSError | None:
        """Score each batch. An error in reading ends the input, and is returned; one in writing is raised."""
        while True:
            try:
                lines = next(batches)
            except StopIteration:
                return None
            except OSError as error:
                return error
            self._feed(lines)

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """Let Ctrl-C and SIGTERM end the input. They interrupt nothing, so none can arrive at a wrong moment."""

        def stop(number: int, frame: object) -> None:
            self.stopped_by = number

        earlier_handlers = {}
        if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
            for number in (signal.SIGINT, signal.SIGTERM):
                earlier_handlers[number] = signal.signal(number, stop)
        try:
            yield
        finally:
            for number, handler in earlier_handlers.items():
                signal.signal(number, handler)

    def _read(self, source: BufferedIOBase) -> bytes:
        """Wait for some bytes and return them. Return none if the input has ended, or a signal has come."""
        with suppress(UnsupportedOperation, AttributeError):  # what is no file never blocks
            while os.name == "posix" and not self.stopped_by:
                readable, _, _ = select([source.fileno()], [], [], _POLL_SECONDS)
                if readable:
                    break
        if self.stopped_by:
            return b""
        return source.read1(_BYTES_AT_ONCE)

    def _new_rows(self, batches: Iterator[list[Line]], earlier_input: dict) -> Iterator[list[Line]]:
        """Yield the lines that are rows, and that were not scored before.

        An input that starts as the `earlier_input` did is that one, given again, so as many rows as that had are passed
        over. Rows are held back until enough of them have come to tell.
        """
        known_start = earlier_input.get("first", [])
        to_pass_over = 0
        held = list[Line]()
        for batch in batches:
            rows = [line for line in batch if self._filter.is_row(line)]
            held += rows
            start = self._first_digests
            start += [digest(line.text) for line in rows[: _KNOWN_LINES - len(start)]]
            if known_start and start[: len(known_start)] == known_start[: len(start)]:
                if len(start) < len(known_start):
                    continue
                to_pass_over = earlier_input["rows"]
                self._rows = to_pass_over
                warn(f"The first {to_pass_over:,} rows were scored before, and are passed over.", stacklevel=1)
            yield held[to_pass_over:]
            known_start = []
            to_pass_over = max(to_pass_over - len(held), 0)
            held = []
        yield held

    def _feed(self, lines: list[Line]) -> None:
        """Score some lines. Rows that cannot be taken together are taken by halves, until the bad one is alone."""
        if not lines:
            return
        texts = [line.text for line in lines]
        try:
            with catch_warnings(record=True, action="always") as of_reading:
                raw = parse_rows(texts, self._filter.names, self._filter.delimiter, self.request.read_options)
                table = self._session.read(raw)
                table = replace(table, channels=table.channels.set_axis(table.channels.index + self._rows))
                self._session.require_known(table)
        except TabNclError as error:
            if len(lines) == 1:
                warn_of_skipped(lines[0], str(error))
                self._rows += 1
            else:
                self._feed(lines[: len(lines) // 2])
                self._feed(lines[len(lines) // 2 :])
            return

        with catch_warnings(record=True, action="always") as of_scoring:
            found = self._session.feed(table)
        self._rows += len(lines)
        for caught in (*(of_reading or ()), *(of_scoring or ())):
            self._warn_once(str(caught.message))
        self._write(found)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message, stacklevel=1)

    def _write(self, found: list[SeriesResult]) -> None:
        rows = [each.rows().drop(columns="observed") for each in found]
        if rows:
            self.write(pd.concat(rows).sort_index())
