"""From result rows to the table that each of a paper's figures is drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.metrics.registry import find_metric
from tab_ncl.benchmark.report import plots
from tab_ncl.benchmark.results.comparison import footnotes
from tab_ncl.benchmark.results.costs import costs_of
from tab_ncl.benchmark.results.display import display_names, labels_called, one_label
from tab_ncl.benchmark.results.key import Row, changed_settings, perturbation_of
from tab_ncl.benchmark.results.pools import PUBLISHED, Pools, chosen_results, committed_results
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.catalog.registry import installed_spec
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.settings import flag_of, label_of

FIGURES = ("critical-difference", "scatter", "variances", "correlation", "sensitivity", "cost")
_VISIBLE = 0.001  # a smaller gain from ties does not show in a figure


def draw_figure(
    figure: str,
    own: Results | None,
    suite: str | None,
    named: Sequence[str],
    out: Path,
    metric: str | None,
    shown_as: Sequence[str],
    setting: str | None,
) -> None:
    """Draw one of `FIGURES`. The arguments are those of `tab_ncl.plot`."""
    if figure not in FIGURES:
        raise TabNclError(f"There is no figure {figure!r}. {suggest(figure, FIGURES)}")
    suite, detectors = chosen_results(own, suite, named)
    drawing = _Drawing(Pools(own, suite), detectors, metric, shown_as)
    if figure == "critical-difference":
        drawn = plots.critical_difference(*drawing.shared_figures(detectors))
    elif figure == "scatter":
        drawn = plots.scatter(*drawing.shared_figures(detectors))
    elif figure == "variances":
        drawn = drawing.variances()
    elif figure == "correlation":
        drawn = drawing.correlation()
    elif figure == "cost":
        drawn = drawing.cost()
    else:
        drawn = drawing.sensitivity(setting)
    plots.write_figure(out, drawn, dict.fromkeys(drawing.notes))


@dataclass
class _Drawing:
    """What was asked for, and the notes that the figure must carry."""

    pools: Pools
    detectors: list[str]
    metric: str | None
    shown_as: Sequence[str]
    notes: list[str] = field(default_factory=list)

    def shared_figures(self, names: list[str], metric_name: str | None = None) -> tuple[pd.DataFrame, Metric]:
        """Return a column for each detector. Unless a metric was named, ties that would show get the untied one."""
        asked = metric_name or self.metric
        shared = self.pools.shared(names, asked)
        labels = shared.about["detector"]
        pools = shared.about["source"].str.extract(r"(\w+)")[0]
        needs_source = (pools == PUBLISHED) | labels.duplicated(keep=False)
        shown = labels.map(display_names(self.shown_as, labels)) + (" (" + pools + ")").where(needs_source, "")
        self.notes += footnotes(shared.about.assign(detector=shown))
        if shared.untied is not None and not metric_name:
            is_raised = (shared.metric.sign * (shared.figures - shared.untied) > _VISIBLE).any()
            if is_raised.any() and not asked and shared.untied.notna().all(axis=None):
                return shared.untied.set_axis(shown, axis=1), find_metric(shared.protocol.ranked_by, shared.protocol)
            if is_raised.any():
                self.notes.append(f"Tied scores raise some figures of {', '.join(shown[is_raised])}.")
        return shared.figures.set_axis(shown, axis=1), shared.metric

    def variances(self) -> Figure:
        detectors = [name for name in self.detectors if name not in plots.VARIANCES]
        if not detectors:
            raise TabNclError("Name a detector to plot against the moving variances.")
        return plots.variances(*self.shared_figures([*detectors, *plots.VARIANCES]))

    def correlation(self) -> Figure:
        protocol = self.pools.protocol
        names = self.pools.own.metric_names if self.pools.own else protocol.names
        metrics = self.metric.split(",") if self.metric else [name for name in names if name != protocol.untied]
        if len(set(metrics)) < 2:
            raise TabNclError("A correlation needs two metrics or more; give them to --metric with commas between.")
        columns = [self.shared_figures(self.detectors, name) for name in metrics]
        table = pd.DataFrame({metric.name: figures.stack() for figures, metric in columns})
        return plots.correlation(table, ", ".join(table.index.unique(-1)))

    def cost(self) -> Figure:
        """Draw each detector's mean figure against its mean time for a series."""
        results = self._one_pool()
        labels = [one_label(name, results.detectors) for name in self.detectors]
        figures, metric = self._figures_of(results, labels)
        costs = costs_of(results, labels)
        if costs.seconds.empty:
            raise TabNclError(costs.method)
        table = pd.DataFrame({metric.name: results.protocol.mean(figures), "seconds": costs.seconds["mean_seconds"]})
        self.notes.append(f"{metric.name} is over {len(figures)} series. {costs.method}")
        untimed = [label for label in labels if label not in costs.seconds.index]
        if untimed:
            self.notes.append(f"There is no time for {', '.join(untimed)}.")
        return plots.cost(table.loc[labels].rename(display_names(self.shown_as, labels)), metric)

    def sensitivity(self, setting: str | None) -> Figure:
        """Draw each method's mean figure against one setting. By default, that is the setting that was swept."""
        results = self._one_pool()
        known = list(results.detectors)
        named = []
        for detector in self.detectors:
            named += labels_called(detector, known) or [one_label(detector, known)]  # the second raises the error
        methods = {results.detectors[label]["method"] for label in named}
        rows = {label: row for label, row in results.detectors.items() if row["method"] in methods}
        name = _swept_setting(rows, setting)
        places = _places(rows, name)
        figures, metric = self._figures_of(results, list(places.index))
        lines = places["line"].map(display_names(self.shown_as, places["line"]))
        figures = figures.set_axis(pd.MultiIndex.from_arrays([lines, places["x"]]), axis=1)
        curves = plots.curves_of(figures, results.protocol)
        return plots.sensitivity(curves.rename_axis(["", name.strip("-")]), metric)

    def _one_pool(self) -> Results:
        """Return the user's own rows or the committed ones, but never both: their times are of different machines."""
        results = self.pools.own or committed_results(self.pools.suite_name)
        if results is None:
            raise TabNclError(f"There are no committed rows of {self.pools.suite_name}.")
        return results

    def _figures_of(self, results: Results, labels: list[str]) -> tuple[pd.DataFrame, Metric]:
        """Return the figures on the series that those detectors share. By default they are untied, if all have that."""
        protocol = results.protocol
        name = self.metric or protocol.ranked_by
        with_untied = len(results.figures(protocol.ranked_by)[labels].dropna())
        with_headline = len(results.figures(protocol.headline)[labels].dropna())
        if not self.metric and with_untied < with_headline:
            name = protocol.headline
        metric = results.metric(name)
        figures = results.figures(metric.name)[labels].dropna()
        if figures.empty:
            raise TabNclError(f"No series has a {metric.name} for all of these detectors.")
        self.notes += [f"{label} is stale: {why}." for label, why in results.stale.items() if label in labels]
        return figures, metric


def _varied(row: Row) -> dict[str, Any]:
    """Return all that a sweep may have changed in a row: its settings, and its perturbation by flag."""
    return changed_settings(row) | perturbation_of(row)


def _swept_setting(rows: dict[str, Row], wanted: str | None) -> str:
    """Return the setting, or the perturbation's flag, that differs among one method's rows."""
    values = pd.DataFrame([_varied(row) for row in rows.values()], dtype=object)
    methods = [row["method"] for row in rows.values()]
    swept = [name for name in values if (values[name].groupby(methods).nunique(dropna=False) > 1).any()]
    chosen = [name for name in swept if wanted is None or flag_of(name.strip("-")) == flag_of(wanted)]
    if len(chosen) != 1:
        names = ", ".join(name.strip("-") for name in swept) or "none"
        raise TabNclError(f"Name one swept setting with --setting. These rows have: {names}.")
    return chosen[0]


def _places(rows: dict[str, Row], setting: str) -> pd.DataFrame:
    """Return for each detector its `line`, which is named for its other settings, and `x`, its value of this one."""
    unperturbed = {flag_of(name): value for name, value in vars(Perturbation()).items()}
    places = {}
    for label, row in rows.items():
        spec = installed_spec(row["method"])
        default = spec.settings[setting].default if spec and setting in spec.settings else unperturbed.get(setting)
        others = _varied(row)
        value = others.pop(setting, default)
        places[label] = label_of(row["method"], others), value
    table = pd.DataFrame(places, ["line", "x"]).T.dropna().infer_objects()
    if table.duplicated().any():
        raise TabNclError(f"{table.index[table.duplicated()][0]} is here in several versions; run its sweep again.")
    return table[table.groupby("line")["x"].transform("size") > 1]
