"""`tab-ncl detect`."""

import math
import os
import stat
import sys
from argparse import Namespace
from contextlib import suppress
from io import UnsupportedOperation
from typing import Any

import pandas as pd

import tab_ncl
from tab_ncl.cli.arguments import given
from tab_ncl.cli.output import note, show_frame, show_table
from tab_ncl.errors import TabNclError
from tab_ncl.monitoring.output_writer import OutputWriter
from tab_ncl.monitoring.piped import Pipe
from tab_ncl.monitoring.request import STANDARD_INPUT, DetectRequest

# Exit codes. By the shell's convention, a process that a signal stops exits with 128 plus the signal's number.
EVENT_FOUND = 1
_BY_SIGNAL = 128


def detect(arguments: Namespace) -> int:
    """Score a file or standard input, print what was found, and return the exit code."""
    flags = given(arguments)
    top = flags.pop("top")
    if top < 0:
        raise TabNclError("--top cannot be negative.")
    code_on_event = EVENT_FOUND if flags.pop("fail_on_event") else 0
    if flags["data"] == STANDARD_INPUT:
        return _pipe(DetectRequest.of(**flags), code_on_event)
    rows = tab_ncl.detect(say=note, **flags)
    events = rows.attrs["events"]
    print(_summary(rows))
    if events and top:
        _show_events(events, top)
    metrics = rows.attrs["metrics"]
    if metrics:
        _show_metrics(metrics)
    return code_on_event if events else 0


def _summary(rows: pd.DataFrame) -> str:
    """Return a sentence on how much is flagged, and at what threshold."""
    flagged = f"{rows['flag'].sum():,} of {len(rows):,} rows are flagged, in {len(rows.attrs['events']):,} event(s)"
    thresholds = set(rows.attrs["thresholds"].values())
    if not thresholds:
        return f"{flagged}."
    if len(thresholds) > 1:
        return f"{flagged}; each series has its own threshold."
    return f"{flagged}; the threshold is {thresholds.pop():.4g}."


def _severity(event: dict[str, Any]) -> float:
    """Return an event's place among others. An event of missing rows has no score, and comes before any that has."""
    return math.inf if event["score"] is None else event["score"]


def _show_events(events: list[dict[str, Any]], top: int) -> None:
    """Print a table of the `top` highest events."""
    highest = sorted(events, key=_severity, reverse=True)[:top]
    shown = pd.DataFrame(highest).loc[:, :"kind"]
    shown["kind"] = [f"{event['kind']}, continuing" if event["continuing"] else event["kind"] for event in highest]
    shown["direction"] = [event["direction"] for event in highest]
    for name in ("observed", "expected", "score"):
        shown[name] = ["-" if event[name] is None else f"{event[name]:.5g}" for event in highest]
    shown["rows (from 0)"] = [_rows_of(event) for event in highest]
    shown["leading channels"] = [event["channels"] for event in highest]
    show_frame(shown)
    if len(events) > top:
        note(f"These are the highest {top}; --top shows more, and --events writes them all.")


def _rows_of(event: dict[str, Any]) -> str:
    if event["first_row"] is None:
        return "-"
    return f"{event['first_row']}-{event['last_row']}"


def _show_metrics(by_series: dict[str, dict[str, Any]]) -> None:
    print("\nAgainst the labels: the flags, and then the scores by TSB-AD's metrics.")
    names = dict.fromkeys(name for metrics in by_series.values() for name in metrics)
    rows = []
    for name in names:
        figures = [metrics.get(name, "-") for metrics in by_series.values()]
        rows.append([name, *figures])
    headings = [series or "value" for series in by_series]
    show_table(["metric", *headings], rows)


def _pipe(request: DetectRequest, code_on_event: int) -> int:
    """Score standard input until it ends, and return the exit code."""
    _refuse_own_input(request)
    writer = OutputWriter(request.out)
    pipe = Pipe(request, writer.write)
    pipe.run(sys.stdin.buffer)  # type: ignore[arg-type]
    if pipe.stopped_by:
        return _BY_SIGNAL + pipe.stopped_by
    return code_on_event if writer.flagged else 0


def _refuse_own_input(request: DetectRequest) -> None:
    """Refuse to write into the file that standard input comes from, as in `detect - --out a.csv < a.csv`."""
    with suppress(UnsupportedOperation):  # a stream that is no file cannot be overwritten
        source = os.fstat(sys.stdin.fileno())
        outputs = {}
        for flag, path in (("--out", request.out), ("--save", request.save)):
            if path and path.exists():
                outputs[flag] = path.stat()
        if not request.out:
            outputs["Standard output"] = os.fstat(sys.stdout.fileno())
        for name, output in outputs.items():
            if stat.S_ISREG(source.st_mode) and os.path.samestat(source, output):
                raise TabNclError(f"{name} would overwrite the file that standard input comes from.")
