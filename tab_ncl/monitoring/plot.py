"""A picture of what `detect` found."""

import math
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from tab_ncl.files import replacing
from tab_ncl.monitoring.findings import Findings
from tab_ncl.signal.events import runs
from tab_ncl.signal.smoothing import extremes

_LINE, _BAND, _FLAGGED, _LABELLED, _TRAINING = "#2563a8", "#9ec5e8", "#d1495b", "#e9a800", "#999999"
_QUIET_SERIES, _MOST_CHANNELS, _BINS = 6, 4, 1500
_PANELS_A_COLUMN, _LABELS_A_PANEL = 12, 8
_STYLE: dict[Any, Any] = {"date.converter": "concise", "text.parse_math": False}  # a name's dollars are no formula

Events = list[dict[str, Any]]


def write_plot(path: Path, title: str, found: list[Findings], events: dict[str, Events]) -> None:
    """Every series that has an event, and others while there are few."""
    ranked = sorted(found, key=lambda each: -len(events[each.name]))
    shown = ranked[: max(_QUIET_SERIES, sum(map(bool, events.values())))]
    if len(shown) < len(found):
        warn(f"The plot leaves out {len(found) - len(shown)} series that have no event.", stacklevel=2)
    panels: list[tuple[Findings, int | None]] = []
    for each in shown:
        leading = np.argsort(-np.nan_to_num(each.judged["by channel"]).max(0), kind="stable").tolist()
        panels += [
            (each, channel) for channel in ([*leading[:_MOST_CHANNELS], None] if len(shown) == 1 else leading[:1])
        ]
    columns = math.ceil(math.sqrt(len(panels) / _PANELS_A_COLUMN))
    rows = math.ceil(len(panels) / columns)
    with rc_context(_STYLE):
        figure = Figure(figsize=(4 + 7 * columns, 1.2 + 1.6 * rows), layout="constrained")
        for number, (each, channel) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, number)
            _draw(axes, each, channel, events[each.name])
            name = "score" if channel is None else each.channels[channel]
            axes.set_title(f"{each.name}: {name}" if each.name else name, loc="left", fontsize=9, pad=2)
        first = shown[0]
        keys = {
            "expected range": "band" in first.judged and _BAND,
            "flagged": _FLAGGED,
            "labelled": first.table and first.table.labels is not None and _LABELLED,
            "training part": first.training_rows and _TRAINING,
        }
        handles: list[Any] = [Patch(color=colour, alpha=0.5, label=name) for name, colour in keys.items() if colour]
        handles += [Line2D([], [], color="black", ls="--", label="threshold")] * (len(shown) == 1)
        figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
        figure.suptitle(title, fontsize=10)
        with replacing(path) as partial:
            figure.savefig(partial, format=path.suffix[1:].lower(), dpi=120)


def _draw(axes: Axes, found: Findings, channel: int | None, events: Events) -> None:
    """One channel or, for None, the scores."""
    assert found.table is not None
    judged, clock = found.judged, found.table.clock
    times = np.arange(len(judged["score"])) if clock is None else clock.instants
    times = pd.to_datetime(clock.local, unit="s").to_numpy() if clock and clock.dated else times
    line = (
        judged["score"]
        if channel is None
        else np.nan_to_num(judged["observed"][:, channel], nan=np.nan, posinf=np.nan, neginf=np.nan)
    )
    rows = extremes(line, _BINS)
    axes.plot(times[rows], line[rows], color=_LINE, linewidth=0.7, marker="." * (len(rows) < 50))
    axes.margins(x=0.005, y=0.12)
    if channel is None:
        axes.axhline(found.threshold, color="black", linestyle="--", linewidth=0.8)
    elif (bands := judged.get("band")) is not None:
        starts, (bottom, top) = np.arange(0, len(line), -(-len(line) // _BINS)), axes.get_ylim()
        low, high = np.fmin.reduceat(bands[:, channel, 1], starts), np.fmax.reduceat(bands[:, channel, 2], starts)
        axes.fill_between(times[starts], low, high, color=_BAND, alpha=0.5, linewidth=0)
        axes.set_ylim(bottom, top)  # a wide band must not flatten the line
    if channel is not None:
        own = [each for each in events if found.channels[channel] in each["channels"]]
        for event in sorted(own, key=lambda each: -each["score"])[:_LABELS_A_PANEL]:
            start = found.places.index.get_loc(event["first_row"])
            words = ", ".join(filter(None, (event["kind"], event["direction"])))
            side = "right" if start > len(line) / 2 else "left"
            place: Any = {"xycoords": axes.get_xaxis_transform(), "xytext": (-3 if side == "right" else 3, 0)}
            axes.annotate(
                words,
                (axes.convert_xunits(times[start]), 0.97),
                **place,
                textcoords="offset points",
                ha=side,
                va="top",
                size=7,
            )
    for marks, colour, height in (
        (np.arange(len(line)) < found.training_rows, _TRAINING, 1),
        (judged["flag"], _FLAGGED, 1),
        (found.table.labels, _LABELLED, 0.12),
    ):
        if marks is not None and marks.any():
            starts, ends = runs(marks)
            edges = np.column_stack([times[starts], times[starts], times[ends - 1], times[ends - 1]]).ravel()
            heights, style = np.tile([0, height, height, 0], len(starts)), dict[str, Any](color=colour, alpha=0.35)
            # The outline keeps a single row visible.
            axes.fill_between(edges, 0, heights, transform=axes.get_xaxis_transform(), linewidth=1.5, **style)
