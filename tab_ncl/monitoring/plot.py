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
from tab_ncl.monitoring.series_result import SeriesResult
from tab_ncl.signal.events import runs
from tab_ncl.signal.smoothing import extremes

_LINE = "#2563a8"
_BAND = "#9ec5e8"
_FLAGGED = "#d1495b"
_LABELLED = "#e9a800"
_TRAINING = "#999999"
_QUIET_SERIES = 6  # series without an event are drawn only until there are this many in all
_MOST_CHANNELS = 4  # of a lone series
_BINS = 1500  # a longer line is thinned to each bin's extremes; a panel has about as many pixels
_PANELS_A_COLUMN = 12
_LABEL_WIDTH = 0.11  # of a panel, which the longest label takes
_CLOSE_UPS = 6
_CLOSE_UPS_A_ROW = 3
_CLOSE_UP_ROWS = 48  # on either side of an event, or its own length if that is more
_LONGEST_JOINED = 3  # steps between two rows that a line is still drawn over
_LONG_SERIES = 600  # rows, beyond which an event cannot be made out in the whole
_STYLE: dict[Any, Any] = {"date.converter": "concise", "text.parse_math": False}  # a name's dollars are no formula

Events = list[dict[str, Any]]


def write_plot(path: Path, title: str, found: list[SeriesResult], events: dict[str, Events]) -> None:
    """Draw every series that has an event, and others while there are few. `events` are by the series' name."""
    ranked = sorted(found, key=lambda each: -len(events[each.name]))
    with_events = sum(bool(own) for own in events.values())
    shown = ranked[: max(_QUIET_SERIES, with_events)]
    if len(shown) < len(found):
        warn(f"The plot leaves out {len(found) - len(shown)} series that have no event.", stacklevel=2)
    panels = _panels(shown)
    columns = math.ceil(math.sqrt(len(panels) / _PANELS_A_COLUMN))
    rows = math.ceil(len(panels) / columns)
    top = _top_events(shown, events)
    close_up_rows = math.ceil(len(top) / _CLOSE_UPS_A_ROW)
    heights = [1.6 * rows, 1.8 * close_up_rows]

    with rc_context(_STYLE):
        figure = Figure(figsize=(4 + 7 * columns, 1.2 + sum(heights)), layout="constrained")
        parts = figure.add_gridspec(2, height_ratios=heights) if top else figure.add_gridspec(1)
        overview = parts[0].subgridspec(rows, columns)
        if top:
            close_ups = parts[1].subgridspec(close_up_rows, _CLOSE_UPS_A_ROW)
            for number, (each, event) in enumerate(top):
                _draw_close_up(figure.add_subplot(close_ups[number]), each, event)
        for number, (each, channel) in enumerate(panels):
            _draw_overview(figure.add_subplot(overview[number]), each, channel, events[each.name])
        handles = _legend_handles(shown)
        figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
        figure.suptitle(title, fontsize=10)
        with replacing(path) as partial:
            figure.savefig(partial, format=path.suffix[1:].lower(), dpi=120)


def _panels(shown: list[SeriesResult]) -> list[tuple[SeriesResult, int | None]]:
    """Return each panel's series and channel. A lone series gets several channels, and None for its scores."""
    panels: list[tuple[SeriesResult, int | None]] = []
    for each in shown:
        highest_scores = np.nan_to_num(each.judged.by_channel).max(0)
        leading = np.argsort(-highest_scores, kind="stable").tolist()
        channels = [*leading[:_MOST_CHANNELS], None] if len(shown) == 1 else leading[:1]
        panels += [(each, channel) for channel in channels]
    return panels


def _legend_handles(shown: list[SeriesResult]) -> list[Any]:
    first = shown[0]
    colours = {}
    if first.judged.band is not None:
        colours["expected range"] = _BAND
    colours["flagged"] = _FLAGGED
    if first.table and first.table.labels is not None:
        colours["labelled"] = _LABELLED
    if first.training_rows:
        colours["training part"] = _TRAINING
    handles: list[Any] = [Patch(color=colour, alpha=0.5, label=name) for name, colour in colours.items()]
    if len(shown) == 1:
        handles.append(Line2D([], [], color="black", ls="--", label="threshold"))
    return handles


def _draw_overview(axes: Axes, found: SeriesResult, channel: int | None, events: Events) -> None:
    _draw(axes, found, channel, slice(None))
    name = "score"
    if channel is not None:
        name = found.channels[channel]
        _label_events(axes, found, [event for event in events if name in event["channels"]])
    axes.set_title(f"{found.name}: {name}" if found.name else name, loc="left", fontsize=9, pad=2)


def _top_events(shown: list[SeriesResult], events: dict[str, Events]) -> list[tuple[SeriesResult, dict[str, Any]]]:
    """Return the highest events of the long series, highest first."""
    every = [(each, event) for each in shown if len(each.places) > _LONG_SERIES for event in events[each.name]]
    return sorted(every, key=lambda pair: -pair[1]["score"])[:_CLOSE_UPS]


def _words(event: dict[str, Any]) -> str:
    return ", ".join(filter(None, (event["kind"], event["direction"])))


def _times(found: SeriesResult) -> np.ndarray:
    clock = found.table.clock if found.table else None
    if clock is None:
        return np.arange(len(found.places))
    return pd.to_datetime(clock.local, unit="s").to_numpy() if clock.dated else clock.instants


def _draw_close_up(axes: Axes, found: SeriesResult, event: dict[str, Any]) -> None:
    """Draw the rows around one event, in its leading channel."""
    first = found.places.index.get_loc(event["first_row"])
    last = found.places.index.get_loc(event["last_row"])
    margin = max(_CLOSE_UP_ROWS, last - first)
    channel = next((index for index, name in enumerate(found.channels) if event["channels"].startswith(name)), 0)
    _draw(axes, found, channel, slice(max(first - margin, 0), last + margin + 1))
    subject = " ".join(filter(None, (found.name, found.channels[channel])))
    axes.set_title(f"{subject[:40]}: {_words(event)}", loc="left", fontsize=8, pad=2)
    axes.tick_params(labelsize=7)
    axes.xaxis.get_offset_text().set_fontsize(7)


def _label_events(axes: Axes, found: SeriesResult, events: Events) -> None:
    """Name the events, highest first, but leave out any whose label would touch another."""
    places = np.asarray(axes.convert_xunits(_times(found)), float)
    shares = (places - places[0]) / (np.ptp(places) or 1)
    taken: list[float] = []
    for event in sorted(events, key=lambda each: -each["score"]):
        row = found.places.index.get_loc(event["first_row"])
        left = min(shares[row], 1 - _LABEL_WIDTH)
        if all(abs(left - other) >= _LABEL_WIDTH for other in taken):
            taken.append(left)
            side = "left" if left == shares[row] else "right"
            place = left + 0.008 if side == "left" else min(shares[row] + _LABEL_WIDTH / 2, 0.995)
            axes.text(place, 0.97, _words(event), transform=axes.transAxes, ha=side, va="top", size=7)


def _draw(axes: Axes, found: SeriesResult, channel: int | None, part: slice) -> None:
    """Draw that part of one channel or, for None, of the scores."""
    assert found.table is not None
    judged = found.judged
    times = _times(found)[part]
    line = judged.score[part]
    if channel is not None:
        line = np.nan_to_num(judged.observed[part, channel], nan=np.nan, posinf=np.nan, neginf=np.nan)
    rows = extremes(line, _BINS)
    shown = _broken_at_gaps(times[rows], line[rows]) if len(line) <= _BINS else (times[rows], line[rows])
    axes.plot(*shown, color=_LINE, linewidth=0.7, marker=".", markersize=4 if len(rows) < 50 else 0.5)
    axes.margins(x=0.005, y=0.12)
    if channel is None:
        axes.axhline(found.threshold, color="black", linestyle="--", linewidth=0.8)
    elif judged.band is not None:
        band = judged.band[part, channel]
        limits = axes.get_ylim()
        starts = np.arange(0, len(line), math.ceil(len(line) / _BINS))
        low = np.fmin.reduceat(band[:, 1], starts)
        high = np.fmax.reduceat(band[:, 2], starts)
        shown = _broken_at_gaps(times[starts], low, high) if len(line) <= _BINS else (times[starts], low, high)
        axes.fill_between(*shown, color=_BAND, alpha=0.5, linewidth=0)
        axes.set_ylim(limits)  # a wide band must not flatten the line
    _shade(axes, times, (np.arange(len(found.places)) < found.training_rows)[part], _TRAINING, 1)
    _shade(axes, times, judged.flag[part], _FLAGGED, 1)
    if found.table.labels is not None:
        _shade(axes, times, found.table.labels[part], _LABELLED, 0.12)


def _broken_at_gaps(times: np.ndarray, *lines: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the times and lines with a blank point wherever rows are absent, so that no line crosses a night."""
    gaps = np.empty(0, int)
    if len(times) > 1:
        steps = np.diff(times).astype(float)
        gaps = np.flatnonzero(steps > _LONGEST_JOINED * np.median(steps)) + 1
    broken = [np.insert(line.astype(float), gaps, np.nan) for line in lines]
    return np.insert(times, gaps, times[gaps]), *broken


def _shade(axes: Axes, times: np.ndarray, marks: np.ndarray, colour: str, height: float) -> None:
    """Shade the marked rows, from the bottom of the axes up to that share of their `height`."""
    if not marks.any():
        return
    starts, ends = runs(marks)
    edges = np.column_stack([times[starts], times[starts], times[ends - 1], times[ends - 1]]).ravel()
    heights = np.tile([0, height, height, 0], len(starts))
    # The outline keeps a single row visible.
    axes.fill_between(edges, 0, heights, transform=axes.get_xaxis_transform(), linewidth=1.5, color=colour, alpha=0.35)
