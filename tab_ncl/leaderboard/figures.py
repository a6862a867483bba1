"""The report's pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import friedmanchisquare, rankdata, studentized_range

from tab_ncl.metrics.events import runs

_BLUE, _RED, _GREY = "#2563a8", "#d1495b", "#777777"
_TRACE_BINS = 1500
_TEXT: dict[str, Any] = {"parse_math": False}  # a name with dollar signs is not a formula


def _figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def critical_difference(by_series: pd.DataFrame) -> Figure:
    """Mean ranks, with a bar over each group that Nemenyi's test cannot tell apart at 5%."""
    series, count = by_series.shape
    ranks = by_series.rank(axis=1, ascending=False).mean().sort_values()
    critical = studentized_range.ppf(0.95, count, np.inf) * np.sqrt(count * (count + 1) / (12 * series))
    half = (count + 1) // 2
    figure = _figure(10, 1.6 + 0.42 * half)
    axes = figure.subplots()
    groups = sorted({int(np.searchsorted(ranks, rank + critical, "right")) - 1: rank for rank in ranks[::-1]}.items())
    groups = [(last, rank) for last, rank in groups if ranks.iloc[last] > rank]
    for level, (last, rank) in enumerate(groups, 1):
        axes.plot([rank, ranks.iloc[last]], [-0.3 * level] * 2, color=_RED, linewidth=3, zorder=3)
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < half
        depth, edge = -0.3 * len(groups) - 0.7 - min(place, count - 1 - place) * 0.7, 0.9 if left else count + 0.1
        axes.plot([rank, rank, edge], [0, depth, depth], color=_GREY, linewidth=1)
        axes.text(edge, depth, f" {name} ({rank:.1f}) ", ha="right" if left else "left", va="center", **_TEXT)
    axes.set(xlim=(0.9, count + 0.1), yticks=[], xticks=range(1, count + 1))
    axes.set_ylim(top=0)
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    friedman = f", Friedman p = {friedmanchisquare(*by_series.T.to_numpy()).pvalue:.2g}" if count > 2 else ""
    axes.set_title(f"Mean rank on {series} series; critical difference {critical:.2f}{friedman}")
    return figure


def head_to_head(by_series: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> Figure:
    columns = min(len(pairs), 3)
    rows = -(-len(pairs) // columns)
    figure = _figure(3.4 * columns, 3.4 * rows)
    for place, (ours, theirs) in enumerate(pairs, 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.plot([0, 1], [0, 1], color=_GREY, linewidth=1)
        axes.scatter(by_series[theirs], by_series[ours], s=12, alpha=0.6, color=_BLUE, linewidths=0)
        axes.set_xlabel(theirs, **_TEXT)
        axes.set_ylabel(ours, **_TEXT)
    return figure


def accuracy_against_time(board: pd.DataFrame) -> Figure:
    """Points carry their row number in the leaderboard, since names would overlap."""
    figure = _figure(10, max(4.5, 0.2 * len(board)))
    axes = figure.subplots()
    for number, (name, seconds, score) in enumerate(board[["detector", "mean_seconds", "VUS-PR"]].to_numpy(), 1):
        axes.scatter(max(seconds, 1e-4), score, s=22, label=f"{number}. {name}")
        axes.annotate(str(number), (max(seconds, 1e-4), score), (4, 2), textcoords="offset points", fontsize=8)
    axes.set(xscale="log", xlabel="seconds a series, on one core", ylabel="VUS-PR")
    for text in figure.legend(loc="outside right upper", fontsize=8, frameon=False).get_texts():
        text.set(**_TEXT)
    return figure


def distributions(samples: Mapping[str, Sequence[tuple[np.ndarray, np.ndarray]]]) -> Figure:
    """For each detector, (scores, labels) of some series. Scores become percentiles, so that series can be pooled."""
    figure = _figure(3.4 * len(samples), 3)
    for place, (name, series) in enumerate(samples.items(), 1):
        axes = figure.add_subplot(1, len(samples), place)
        percentiles = np.concatenate([100 * rankdata(scores) / len(scores) for scores, _ in series])
        labels = np.concatenate([labels for _, labels in series])
        for chosen, label, colour in ((~labels, "normal", _BLUE), (labels, "anomalous", _RED)):
            axes.hist(percentiles[chosen], 25, range=(0, 100), density=True, alpha=0.6, label=label, color=colour)
        axes.set_title(name, **_TEXT)
        axes.set(xlabel="score, as a percentile of its series", yticks=[])
        axes.legend(frameon=False, loc="upper left")
    return figure


def traces(title: str, lines: Mapping[str, np.ndarray], shaded: np.ndarray) -> Figure:
    """A panel for each line, with the points where `shaded` is true in red."""
    figure = _figure(10, 0.7 + 1.1 * len(lines))
    panels = figure.subplots(len(lines), sharex=True, squeeze=False)[:, 0]
    starts, ends = runs(shaded)
    widths = np.maximum(ends - starts, len(shaded) / 600)  # a single point stays visible
    for axes, (name, line) in zip(panels, lines.items(), strict=True):
        _draw_envelope(axes, line)
        spans = list(zip((starts + ends - 1 - widths) / 2, widths, strict=True))
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=_RED, alpha=0.3, linewidth=0)
        axes.set_title(name, loc="left", fontsize=9, pad=2, **_TEXT)
        axes.margins(x=0)
    figure.suptitle(title, fontsize=10, **_TEXT)
    return figure


def _draw_envelope(axes: Axes, line: np.ndarray) -> None:
    """Each bin's lowest and highest value, so that thinning a long series loses no spike."""
    starts = np.arange(0, len(line), max(1, len(line) // _TRACE_BINS))
    extremes = np.column_stack([np.fmin.reduceat(line, starts), np.fmax.reduceat(line, starts)])
    axes.plot(np.repeat(starts, 2), extremes.ravel(), color=_BLUE, linewidth=0.7)
