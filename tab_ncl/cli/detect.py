"""`tab-ncl detect`."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from itertools import chain
from typing import Any

import pandas as pd

import tab_ncl
from tab_ncl.cli.arguments import given
from tab_ncl.cli.output import note, show_frame, show_table
from tab_ncl.errors import TabNclError
from tab_ncl.files import guarded
from tab_ncl.monitoring.piped import final_rows
from tab_ncl.monitoring.request import STANDARD_INPUT, Request


def detect(arguments: Namespace) -> None:
    flags = given(arguments)
    if (top := flags.pop("top")) < 0:
        raise TabNclError("--top cannot be negative.")
    if flags["data"] == STANDARD_INPUT:
        _pipe(Request.of(**flags))
        return
    rows = tab_ncl.detect(say=note, **flags)
    events, thresholds = pd.DataFrame(rows.attrs["events"]), list(rows.attrs["thresholds"].values())
    limit = (
        f"the threshold is {thresholds[0]:.4g}" if len(set(thresholds)) == 1 else "each series has its own threshold"
    )
    print(f"{rows['flag'].sum():,} of {len(rows):,} rows are flagged, in {len(events):,} event(s); {limit}.")
    if len(events) and top:
        shown = events.nlargest(top, "score")
        spans = shown["first_row"].astype(str) + "-" + shown["last_row"].astype(str)
        shown = shown.loc[:, :"kind"].assign(
            **{"rows (from 0)": spans, "score": shown["score"], "leading channels": shown["channels"]}
        )
        show_frame(shown)
        if len(events) > top:
            note(f"These are the highest {top}; --top shows more, and --events writes them all.")
    if metrics := rows.attrs["metrics"]:
        _show_metrics(metrics)


def _show_metrics(by_series: dict[str, dict[str, Any]]) -> None:
    print("\nAgainst the labels: the flags, and then the scores by TSB-AD's metrics.")
    names = dict.fromkeys(name for metrics in by_series.values() for name in metrics)
    rows = ((name, *(metrics.get(name, "-") for metrics in by_series.values())) for name in names)
    show_table(("metric", *(series or "value" for series in by_series)), rows)


def _pipe(request: Request) -> None:
    batches = final_rows(request, sys.stdin.buffer)  # type: ignore[arg-type]
    first = next(batches, None)  # before the output is opened, so that a mistake loses nothing
    with (
        request.out.open("w", encoding="utf-8") if request.out and first is not None else nullcontext(sys.stdout) as out
    ):
        for number, rows in enumerate(() if first is None else chain([first], batches)):
            guarded(rows).to_csv(out, index=False, header=number == 0, lineterminator="\n")
            out.flush()
