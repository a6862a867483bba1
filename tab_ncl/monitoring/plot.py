"""A picture of what `detect` found."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from tab_ncl.files import replacing
from tab_ncl.metrics.events import runs
from tab_ncl.signal.smoothing import extremes

_LINE, _FLAGGED, _LABELLED, _TRAINING = "#2563a8", "#d1495b", "#e9a800", "#999999"
_MOST_SERIES, _MOST_CHANNELS, _BINS = 6, 4, 1500
_STYLE: dict[Any, Any] = {
    "date.converter": "concise",
    "text.parse_math": False,
}  # dollar signs in a name are no formula


@dataclass(frozen=True)
class Panels:
    """Those of one series."""

    name: str
    times: np.ndarray
    channels: dict[str, np.ndarray]
    """The leading one first."""
    scores: np.ndarray
    threshold: float
    flags: np.ndarray
    labels: np.ndarray | None
    training_rows: int


def write_plot(path: Path, title: str, every_series: list[Panels]) -> None:
    shown = sorted(every_series, key=lambda each: -each.flags.sum())[:_MOST_SERIES]
    if len(shown) < len(every_series):
        warn(f"The plot shows the {len(shown)} series with most flags, of {len(every_series)}.", stacklevel=2)
    channels = _MOST_CHANNELS if len(shown) == 1 else 1
    lines = [
        (each, *line) for each in shown for line in [*islice(each.channels.items(), channels), ("score", each.scores)]
    ]
    with rc_context(_STYLE):
        figure = Figure(figsize=(11, 1.2 + 1.3 * len(lines)), layout="constrained")
        for axes, (each, name, line) in zip(figure.subplots(len(lines), sharex=True), lines, strict=True):
            _draw(axes, each, line)
            axes.set_title(f"{each.name}: {name}" if each.name else name, loc="left", fontsize=9, pad=2)
        keys = {
            "flagged": _FLAGGED,
            "labelled": shown[0].labels is not None and _LABELLED,
            "training part": shown[0].training_rows and _TRAINING,
        }
        handles = [Patch(color=colour, alpha=0.5, label=name) for name, colour in keys.items() if colour]
        figure.legend(
            handles=[*handles, Line2D([], [], color="black", ls="--", label="threshold")],
            loc="outside lower center",
            ncols=4,
            frameon=False,
        )
        figure.suptitle(title, fontsize=10)
        with replacing(path) as partial:
            figure.savefig(partial, format=path.suffix[1:].lower(), dpi=120)


def _draw(axes: Axes, series: Panels, line: np.ndarray) -> None:
    rows, times = extremes(line, _BINS), series.times
    axes.plot(times[rows], line[rows], color=_LINE, linewidth=0.7, marker="." * (len(rows) < 50))
    if line is series.scores:
        axes.axhline(series.threshold, color="black", linestyle="--", linewidth=0.8)
    training = np.arange(len(line)) < series.training_rows
    for marks, colour, low, high in (
        (training, _TRAINING, 0, 1),
        (series.flags, _FLAGGED, 0, 1),
        (series.labels, _LABELLED, 0, 0.12),
    ):
        if marks is not None and marks.any():
            starts, ends = runs(marks)
            edges = np.column_stack([times[starts], times[starts], times[ends - 1], times[ends - 1]]).ravel()
            heights = np.tile([low, high, high, low], len(starts))
            # The outline keeps a single row visible.
            axes.fill_between(
                edges, low, heights, transform=axes.get_xaxis_transform(), color=colour, alpha=0.35, linewidth=1.5
            )
    axes.margins(x=0.005)
