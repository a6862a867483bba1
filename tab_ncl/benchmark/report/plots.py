"""A paper's figures, each as wide as one of its columns. They take a row per series and a column per detector."""

import textwrap
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.results.statistics import mean_ranks, paired
from tab_ncl.errors import TabNclError
from tab_ncl.files import replacing

VARIANCES = ("Var-10", "Var-100", "Var-1000")
_WIDTH = 3.4  # inches
_NAME_WIDTH = 26  # characters on a line
_NOTE_WIDTH = 68  # characters on a line
_NOTE_HEIGHT = 0.11  # inches a line
_LEGEND_GAP = 0.1  # inches
_MOST_IN_A_KEY = 10  # more datasets are all drawn alike
_MARKERS = "os^vDP<>X*"
# Publishers refuse Type 3 fonts, and a name's dollars are no formula.
_STYLE: dict[Any, Any] = {"font.size": 7, "pdf.fonttype": 42, "text.parse_math": False, "legend.frameon": False}


def write_figure(path: Path, figure: Figure, notes: Iterable[str] = ()) -> None:
    """Write the figure with the `notes` below it, so that they stay with it wherever it is pasted."""
    kind = path.suffix[1:].lower()
    if kind not in ("pdf", "svg", "png"):
        raise TabNclError(f"A figure is written as .pdf, .svg or .png, and {path.name} is none of those.")
    lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_WIDTH)]
    with rc_context(_STYLE), replacing(path) as partial:
        _make_room_below(figure, _NOTE_HEIGHT * len(lines))
        figure.text(0.01, 0.005, "\n".join(lines), size=6, va="bottom")
        figure.savefig(partial, format=kind, dpi=300)


def _make_room_below(figure: Figure, note_inches: float) -> None:
    """Lengthen the figure by its notes and by its legend's own height, so that neither covers the data."""
    legend_inches = sum(legend.get_window_extent().height / figure.dpi + _LEGEND_GAP for legend in figure.legends)
    height = figure.get_figheight() + legend_inches + note_inches
    figure.set_figheight(height)
    below = (legend_inches + note_inches) / height
    figure.set_layout_engine("constrained", rect=(0, below, 1, 1 - below))
    for legend in figure.legends:
        legend.set_in_layout(False)
        legend.set_bbox_to_anchor((0, note_inches / height, 1, 1))


@rc_context(_STYLE)
def critical_difference(by_series: pd.DataFrame, metric: Metric) -> Figure:
    """Draw Demšar's diagram of mean ranks, on its side so that names have room.

    A bar joins the detectors that Nemenyi's test cannot tell apart. `by_series` has the metric's figures, with a row
    for each series and a column for each detector.
    """
    if min(by_series.shape) < 2:
        raise TabNclError("A critical-difference diagram needs two detectors or more, and two series or more.")
    ranks, critical, friedman = mean_ranks(by_series, metric.sign)
    values = ranks.to_numpy()
    count = len(ranks)
    last_alike = np.searchsorted(values, values + critical, "right") - 1
    # A bar runs from a detector to the last one that is alike, unless an earlier bar already reaches that far.
    groups = [(row, last) for row, last in enumerate(last_alike) if last > row and last not in last_alike[:row]]
    names = [_wrapped(name) for name in ranks.index]
    lines_of_a_name = max(name.count("\n") + 1 for name in names)
    inches_a_detector = 0.07 + 0.11 * lines_of_a_name
    figure = _figure(0.95 + count * inches_a_detector)  # the title and the axis take the rest
    axes, bars = figure.subplots(1, 2, sharey=True, width_ratios=[14, len(groups) + 1])
    axes.hlines(range(count), 1, values, "0.8", linewidth=0.6)
    axes.plot(values, range(count), "o", markersize=4, clip_on=False)
    for row, rank in enumerate(values):
        axes.annotate(f"{rank:.2f}", (rank, row), (4, 0), textcoords="offset points", va="center")
    axes.set(xlim=(1, count * 1.2), ylim=(count - 0.5, -0.5), xlabel="Mean rank (lower is better)")
    axes.set_xticks(range(1, count + 1, 1 + count // 9))
    axes.set_yticks(range(count), names)
    axes.spines[["top", "right"]].set_visible(False)
    for place, (first, last) in enumerate(groups):
        bars.plot([place, place], [first - 0.15, last + 0.15], "k", linewidth=2)
    bars.set_xlim(-1, len(groups))
    bars.set_axis_off()
    tests = f"Critical difference {critical:.2f} (Nemenyi, 5%)"
    if friedman:
        tests += f"; Friedman {friedman}"
    figure.suptitle(f"{metric.name} on {len(by_series)} series. A bar joins those that do not differ.\n{tests}", size=7)
    return figure


@rc_context(_STYLE)
def scatter(by_series: pd.DataFrame, metric: Metric) -> Figure:
    """Draw the first detector against each of the others."""
    first, *others = by_series
    if not others:
        raise TabNclError("A scatter plot needs two detectors or more.")
    datasets = by_series.groupby("dataset")
    keyed = 1 < datasets.ngroups <= _MOST_IN_A_KEY
    figure = _figure(3.1 * len(others))
    for axes, other in zip(figure.subplots(len(others), squeeze=False)[:, 0], others, strict=True):
        parts = datasets if keyed else [("", by_series)]
        points = [
            axes.scatter(part[other], part[first], 12, marker=marker, alpha=0.7, linewidths=0)
            for (_, part), marker in zip(parts, cycle(_MARKERS))
        ]
        _diagonal(axes, f"{metric.name} of {other}", _limits(by_series, metric))
        axes.set_ylabel(_wrapped(f"{metric.name} of {first}", 2 * _NAME_WIDTH))
    if keyed:
        figure.legend(points, [str(name) for name, _ in datasets], loc="lower center", ncols=3)
    figure.suptitle(f"Each point is one of {len(by_series)} series.", size=7)
    return figure


@rc_context(_STYLE)
def variances(by_series: pd.DataFrame, metric: Metric) -> Figure:
    """Draw each detector against the last three columns, which are moving variances."""
    detectors = by_series.columns[: -len(VARIANCES)]
    baselines = by_series.columns[-len(VARIANCES) :]
    figure = _figure(0.3 + 1.4 * len(detectors))
    for row, name in zip(figure.subfigures(len(detectors), squeeze=False)[:, 0], detectors, strict=True):
        row.suptitle(_wrapped(f"{name}, on {len(by_series)} series", 2 * _NAME_WIDTH), size=7)
        panels = row.subplots(1, len(baselines), sharey=True)
        for axes, baseline in zip(panels, baselines, strict=True):
            axes.scatter(by_series[baseline], by_series[name], 5, alpha=0.7, linewidths=0)
            correlation = _correlations(by_series[[name, baseline]]).iloc[0, 1]
            _diagonal(axes, f"{baseline}\nr = {correlation:.2f}", _limits(by_series, metric))
        panels[0].set_ylabel(metric.name)
    return figure


@rc_context(_STYLE)
def correlation(by_metric: pd.DataFrame, detectors: str) -> Figure:
    """Draw the correlations between metrics. Here a column is a metric, and a row is one detector on one series."""
    table = _correlations(by_metric)
    figure = _figure(_WIDTH + 0.1)
    axes = figure.subplots()
    axes.imshow(table, cmap="RdBu", vmin=-1, vmax=1)
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        text = "" if np.isnan(value) else f"{value:.2f}".replace("0.", ".").replace("1.00", "1")
        axes.text(column, row, text, ha="center", va="center", size=6, color="w" if abs(value) > 0.6 else "k")
    axes.set_xticks(range(len(table)), list(table), rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(table)), list(table))
    figure.suptitle(_wrapped(f"Pearson's r over {len(by_metric)} results of {detectors}", 2 * _NAME_WIDTH), size=7)
    return figure


def curves_of(by_series: pd.DataFrame, protocol: Protocol) -> pd.DataFrame:
    """Return the suite's mean and its 95% interval for each column, on the series that all columns have.

    A column has two levels: the line that it belongs to, and its value of the setting.
    """
    shared = by_series.dropna().sort_index(axis=1)
    if shared.empty:
        raise TabNclError("No series has a figure at every value of the setting.")
    tests = {key: paired(figures, 0 * figures, protocol.averages_datasets) for key, figures in shared.items()}
    return pd.DataFrame(tests).T


@rc_context(_STYLE)
def sensitivity(curves: pd.DataFrame, metric: Metric) -> Figure:
    """Draw the means from `curves_of` against the setting, which its second level is named for."""
    lines = curves.groupby(level=0)
    values = curves.index.unique(1).sort_values()
    figure = _figure(2.4)
    axes = figure.subplots()
    for (name, line), marker in zip(lines, cycle(_MARKERS)):
        places = values.get_indexer(line.index.get_level_values(1))
        axes.plot(
            places, line["with"], marker=marker, markersize=3, linewidth=1, label=_wrapped(str(name), _NOTE_WIDTH - 8)
        )
        axes.fill_between(places, line["ci_low"], line["ci_high"], alpha=0.12, linewidth=0)
    axes.set_xticks(range(len(values)), [_tick_label(value) for value in values])
    axes.set(xlabel=curves.index.names[1], ylabel=metric.name)
    figure.legend(loc="lower center")
    figure.suptitle(f"Means over {curves['series'].iloc[0]:.0f} series, with 95% intervals.", size=7)
    return figure


@rc_context(_STYLE)
def cost(costs: pd.DataFrame, metric: Metric) -> Figure:
    """Draw accuracy against time. Here a row is a detector, with its figure and its `seconds`."""
    timed = costs.dropna()
    if timed.empty:
        raise TabNclError("These detectors have no times on shared series; imported and published figures have none.")
    figure = _figure(2.4)
    axes = figure.subplots()
    for (name, row), marker in zip(timed.iterrows(), cycle(_MARKERS)):
        axes.plot(
            max(row["seconds"], 1e-4),
            row[metric.name],
            marker,
            markersize=4,
            label=_wrapped(str(name), _NOTE_WIDTH - 8),
        )
    axes.set(xscale="log", xlabel="Mean seconds a series, to fit and score", ylabel=metric.name)
    axes.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    figure.legend(loc="lower center")
    return figure


def _tick_label(value: object) -> str:
    """Return a setting's value in short. A checkpoint loses the name of its publisher."""
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).rpartition("/")[2]


def _figure(height: float) -> Figure:
    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _wrapped(text: str, width: int = _NAME_WIDTH) -> str:
    return textwrap.fill(text, width)


def _correlations(table: pd.DataFrame) -> pd.DataFrame:
    if len(table) < 3:
        raise TabNclError(f"A correlation needs three results or more, and these detectors share {len(table)}.")
    return table.corr()


def _limits(by_series: pd.DataFrame, metric: Metric) -> tuple[float, float]:
    if metric.limits:
        return metric.limits
    low = float(by_series.min(axis=None))
    high = float(by_series.max(axis=None))
    return low, high if high > low else low + 1


def _diagonal(axes: Axes, name: str, limits: tuple[float, float]) -> None:
    """Make the axes a square with those `limits` and a diagonal, and give the horizontal one that `name`."""
    low, high = limits
    margin = 0.03 * (high - low)
    axes.axline((low, low), (high, high), color="0.6", linewidth=0.6, zorder=0)
    axes.set(xlim=(low - margin, high + margin), ylim=(low - margin, high + margin), aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_locator=MaxNLocator(3, steps=[1, 2, 5, 10]), major_formatter="{x:g}")
    axes.set_xlabel("\n".join(_wrapped(line, 2 * _NAME_WIDTH) for line in name.splitlines()))
