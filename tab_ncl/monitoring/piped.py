"""Scoring lines as they arrive on standard input."""

import re
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedIOBase
from warnings import catch_warnings, warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.monitoring.detection import open_monitor, scored_rows, set_sensitivity, table_of
from tab_ncl.monitoring.monitor import Monitor
from tab_ncl.monitoring.request import Request
from tab_ncl.reading.cells import kind
from tab_ncl.reading.delimited import read_delimited
from tab_ncl.reading.formats import decoded
from tab_ncl.reading.table import Table

_NAME = "standard input"


def final_rows(request: Request, source: BufferedIOBase) -> Iterator[pd.DataFrame]:
    """The rows of `detect`, each once its score is final. At the end of the input come the rest."""
    if not request.load:
        raise TabNclError("Standard input needs a fitted detector: give --load.")
    if unsuited := [name for name in ("events", "plot", "resample") if getattr(request, name)]:
        raise TabNclError(f"--{unsuited[0]} needs a whole file, and cannot be used with standard input.")
    monitor = open_monitor(request)
    set_sensitivity(monitor, request)
    stream, threshold, waiting = monitor.detector.stream(), monitor.threshold(), pd.DataFrame()

    def finish(scores: np.ndarray) -> pd.DataFrame:
        rows = waiting[: len(scores)]
        return rows.assign(score=scores, flag=((scores > threshold) | (rows["flag"] > 0)).astype(int))

    for table in _tables(source, request, monitor):
        missing = monitor.missing_cells(table, follows=True).any(1) & (request.threshold is None)
        waiting = pd.concat([waiting, scored_rows(table, np.zeros(len(missing)), missing)])
        scores = stream.update(monitor.values_of(table, follows=True), monitor.slots_of(table))
        monitor.advance(table, None)
        yield finish(scores)
        waiting = waiting[len(scores) :]
    if len(waiting):
        yield finish(stream.flush())
    if request.save:
        monitor.detector.recent_history = stream.history
        monitor.save(request.save)


def _batches(source: BufferedIOBase, encoding: str | None) -> Iterator[list[str]]:
    """Whatever whole lines have arrived."""
    rest = b""
    while (chunk := source.read1(2**20)) or rest:
        whole, _, rest = (rest + (chunk or b"\n")).rpartition(b"\n")
        yield [line for line in decoded(whole, encoding, _NAME).splitlines() if line.strip()]


def _tables(source: BufferedIOBase, request: Request, monitor: Monitor) -> Iterator[Table]:
    header: list[str] | None = None
    options, seen = request.reading, 0
    said: set[str] = set()
    for lines in _batches(source, options.encoding):
        if lines and header is None:
            named = any(kind(cell.strip('"')) == "text" for cell in re.split(r"[,;\t|]", lines[0]))
            header = [lines.pop(0)] if (named if options.header is None else options.header) else []
            options = replace(options, header=bool(header), label_column=options.label_column or "none")
        if not lines:
            continue
        with catch_warnings(record=True, action="always") as caught:
            raw = read_delimited("\n".join((header or []) + lines), _NAME, options)
            table = table_of(raw, options, monitor).in_time_order()
        for message in {str(each.message) for each in caught or ()} - said:
            said.add(message)
            warn(message, stacklevel=1)
        if table.ids is not None:
            raise TabNclError("Standard input takes one series.")
        yield replace(table, channels=table.channels.set_axis(table.channels.index + seen))
        seen += len(table.channels)
