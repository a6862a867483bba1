"""`tab-ncl detect`."""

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

EVENT_FOUND, _BY_SIGNAL = 1, 128


def detect(arguments: Namespace) -> int:
    flags = given(arguments)
    top = flags.pop("top")
    if top < 0:
        raise TabNclError("--top cannot be negative.")
    on_event = EVENT_FOUND if flags.pop("fail_on_event") else 0
    if flags["data"] == STANDARD_INPUT:
        return _pipe(DetectRequest.of(**flags), on_event)
    rows = tab_ncl.detect(say=note, **flags)
    events = rows.attrs["events"]
    thresholds = list(rows.attrs["thresholds"].values())
    limit = (
        f"the threshold is {thresholds[0]:.4g}" if len(set(thresholds)) == 1 else "each series has its own threshold"
    )
    summary = f"{rows['flag'].sum():,} of {len(rows):,} rows are flagged, in {len(events):,} event(s)"
    print(f"{summary}; {limit}." if thresholds else f"{summary}.")
    if events and top:
        _show_events(events, top)
    metrics = rows.attrs["metrics"]
    if metrics:
        _show_metrics(metrics)
    return on_event if events else 0


def _show_events(events: list[dict[str, Any]], top: int) -> None:
    highest = sorted(events, key=lambda event: -float("inf") if event["score"] is None else -event["score"])[:top]
    shown = pd.DataFrame(highest).loc[:, :"kind"]
    shown["kind"] = [event["kind"] + (", continuing" if event["continuing"] else "") for event in highest]
    shown["direction"] = [event["direction"] for event in highest]
    for name in ("observed", "expected", "score"):
        shown[name] = ["-" if event[name] is None else f"{event[name]:.5g}" for event in highest]
    spans = ["-" if x["first_row"] is None else f"{x['first_row']}-{x['last_row']}" for x in highest]
    show_frame(shown.assign(**{"rows (from 0)": spans, "leading channels": [event["channels"] for event in highest]}))
    if len(events) > top:
        note(f"These are the highest {top}; --top shows more, and --events writes them all.")


def _show_metrics(by_series: dict[str, dict[str, Any]]) -> None:
    print("\nAgainst the labels: the flags, and then the scores by TSB-AD's metrics.")
    names = dict.fromkeys(name for metrics in by_series.values() for name in metrics)
    rows = ((name, *(metrics.get(name, "-") for metrics in by_series.values())) for name in names)
    show_table(("metric", *(series or "value" for series in by_series)), rows)


def _pipe(request: DetectRequest, on_event: int) -> int:
    _refuse_own_input(request)
    writer = OutputWriter(request.out)
    pipe = Pipe(request, writer.write)
    pipe.run(sys.stdin.buffer)  # type: ignore[arg-type]
    if pipe.stopped_by:
        return _BY_SIGNAL + pipe.stopped_by
    return on_event if writer.flagged else 0


def _refuse_own_input(request: DetectRequest) -> None:
    with suppress(UnsupportedOperation):  # a stream that is no file cannot be overwritten
        source = os.fstat(sys.stdin.fileno())
        outputs = {
            flag: path.stat()
            for flag, path in (("--out", request.out), ("--save", request.save))
            if path and path.exists()
        }
        outputs |= {} if request.out else {"Standard output": os.fstat(sys.stdout.fileno())}
        for name, output in outputs.items():
            if stat.S_ISREG(source.st_mode) and os.path.samestat(source, output):
                raise TabNclError(f"{name} would overwrite the file that standard input comes from.")
