"""From result rows to the table that each of a paper's figures is drawn from."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.report import plots
from tab_ncl.benchmark.results.comparison import PUBLISHED, chosen_results, committed_rows, footnotes, shared_figures
from tab_ncl.benchmark.results.costs import costs
from tab_ncl.benchmark.results.display import display_names, labels_called, one_label
from tab_ncl.benchmark.results.provenance import changed_settings
from tab_ncl.benchmark.results.ranking import HEADLINE, scored_rows
from tab_ncl.benchmark.results.rows import metric_names
from tab_ncl.benchmark.suites.perturbation import Perturbation
from tab_ncl.catalog.registry import named_specs
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.settings import flag_of, label_of

FIGURES = ("critical-difference", "scatter", "variances", "correlation", "sensitivity", "cost")
_VISIBLE = 0.001


def draw_figure(
    figure: str,
    own: pd.DataFrame | None,
    suite: str | None,
    named: Sequence[str],
    out: Path,
    metric: str | None,
    shown_as: Sequence[str],
    setting: str | None,
) -> None:
    if figure not in FIGURES:
        raise TabNclError(f"There is no figure {figure!r}. {suggest(figure, FIGURES)}")
    suite, detectors = chosen_results(own, suite, named)
    notes: dict[str, None] = {}

    def figures(names: list[str], metric: str) -> pd.DataFrame:
        shared = shared_figures(own, suite, names, metric)
        labels, pools = shared.about["detector"], shared.about["source"].str.extract(r"(\w+)")[0]
        told_apart = (pools == PUBLISHED) | labels.duplicated(keep=False)
        shown = labels.map(display_names(shown_as, labels)) + (" (" + pools + ")").where(told_apart, "")
        notes.update(dict.fromkeys(footnotes(shared.about.assign(detector=shown))))
        if figure == "correlation" or not ((shared.figures - shared.earned) > _VISIBLE).any(axis=None):
            return shared.figures.set_axis(shown, axis=1)
        notes["Tied scores are put in a random order."] = None
        return shared.earned.set_axis(shown, axis=1)

    if figure in ("cost", "sensitivity"):
        rows, metric = _rows_of(own, suite, detectors, figure == "sensitivity"), metric or HEADLINE
        if metric not in metric_names(suite):
            raise TabNclError(f"{suite} has no metric {metric!r}.")
        if metric == HEADLINE and rows[UNTIED].notna().all():
            metric = UNTIED
        table = costs(rows, metric) if figure == "cost" else _swept(rows, metric, setting)
        renamed = display_names(shown_as, table.index.unique(0))
        plots.write_figure(out, getattr(plots, figure), table.rename(renamed, level=0), metric)
    elif figure == "correlation":
        metrics = metric.split(",") if metric else metric_names(suite)[:-1]
        if len(set(metrics)) < 2:
            raise TabNclError("A correlation needs two metrics or more, as in --metric VUS-PR,AUC-PR.")
        table = pd.DataFrame({metric: figures(detectors, metric).stack() for metric in metrics})
        plots.write_figure(out, plots.correlation, table, ", ".join(table.index.unique(-1)), notes)
    else:
        if figure == "variances":
            detectors = [*(name for name in detectors if name not in plots.VARIANCES), *plots.VARIANCES]
            if len(detectors) == len(plots.VARIANCES):
                raise TabNclError("Name a detector to plot against the moving variances.")
        draw, metric = getattr(plots, figure.replace("-", "_")), metric or HEADLINE
        plots.write_figure(out, draw, figures(detectors, metric), metric, notes)


def _rows_of(own: pd.DataFrame | None, suite: str, names: Sequence[str], with_any_settings: bool) -> pd.DataFrame:
    """The user's own rows or the committed ones, but never both: their times are of different machines."""
    if (rows := committed_rows(suite) if own is None else own) is None:
        raise TabNclError(f"There are no committed rows of {suite}.")
    rows = scored_rows(rows)
    if with_any_settings:
        methods = {
            rows.loc[rows["detector"] == x, "method"].iloc[0]
            for name in names
            for x in labels_called(name, rows["detector"].unique().tolist()) or [one_label(name, rows["detector"])]
        }
        return rows[rows["method"].isin(methods)]
    return rows[rows["detector"].isin([one_label(name, rows["detector"].unique()) for name in names])]


def _swept(rows: pd.DataFrame, metric: str, setting: str | None) -> pd.DataFrame:
    """A line for each detector with its other settings."""
    specs, firsts = named_specs(), rows.drop_duplicates("detector").set_index("detector", drop=False)
    changed = {label: changed_settings(row) for label, row in firsts.to_dict("index").items()}
    defaults = {flag_of(name): x for name, x in vars(Perturbation()).items()}
    values = pd.DataFrame(list(changed.values()), list(changed), dtype=object)
    swept = [name for name in values if (values[name].groupby(firsts["method"]).nunique(dropna=False) > 1).any()]
    chosen = [
        name for name in swept if setting is None or name.strip("-").replace("-", "_") == setting.replace("-", "_")
    ]
    if len(chosen) != 1:
        names = ", ".join(name.strip("-") for name in swept) or "none"
        raise TabNclError(f"Name one swept setting with --setting. These rows have: {names}.")
    (name,), places = chosen, {}
    for label, method in firsts["method"].items():
        known = specs[method].settings.get(name) if method in specs else None
        others = {key: x for key, x in changed[label].items() if key != name}
        places[label] = (
            label_of(method, others),
            changed[label].get(name, known.default if known else defaults.get(name)),
        )
    table = pd.DataFrame(places, ["line", "x"]).T.dropna().infer_objects()
    table = table[table.groupby("line")["x"].transform("size") > 1]
    return plots.curves_of(rows.join(table, "detector", "inner"), metric).rename_axis(["", name.strip("-")])
