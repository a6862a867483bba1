"""`audit`: running the controls that a run lacks, and writing what they show."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from tab_ncl.adapters.spec import UNTRAINED_SUFFIX, adapters
from tab_ncl.benchmark.audit.questions import Audit
from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.report import plots
from tab_ncl.benchmark.results.display import labels_called, one_label
from tab_ncl.benchmark.results.formats import as_latex, as_markdown, escape_markdown
from tab_ncl.benchmark.results.provenance import (
    RIVAL_SEPARATOR,
    WINDOW_SETTINGS,
    conflicts,
    own_settings,
    perturbation_of,
)
from tab_ncl.benchmark.results.ranking import averages_datasets, per_series, scored_rows, suite_mean
from tab_ncl.benchmark.results.rows import read_results
from tab_ncl.benchmark.runs.execution import Listener, execute
from tab_ncl.benchmark.runs.options import Request
from tab_ncl.benchmark.runs.plan import make_plan
from tab_ncl.benchmark.runs.stored import Source, trait_names, trait_of
from tab_ncl.catalog.registry import find_detector
from tab_ncl.errors import TabNclError
from tab_ncl.files import write_csv, write_text
from tab_ncl.settings import label_of

ONE_LINERS = ("Last-1", "Last-3", "Centered-5", "Var-10", "Var-100", "Var-1000")
WIDTHS = (1, 5, 25, 100, 500)


def audit(folder: Path, name: str, base: str | None, data: Any, listener: Listener, **flags: Any) -> Audit:
    """Without a `base` or a rival, the best one-liner stands in for one."""
    rows = read_results([folder])
    labels = rows["detector"].unique().tolist()
    twins = {row["detector"] for row in rows.to_dict("records") if own_settings(row).get("epochs") == 0} - {name}
    label = one_label(name, [each for each in labels if each not in twins])
    ours = scored_rows(rows).loc[lambda scored: scored["detector"] == label]
    if ours.empty or perturbation_of(row := ours.iloc[0]):
        raise TabNclError(f"{folder} has no finished official row of {name} to audit.")
    source, wanted = Source.of(ours, data, out=folder, **flags), {each: Request(each) for each in ONE_LINERS}
    twin = None
    if base and labels_called(base, labels):
        base = one_label(base, labels)
    elif base := base or row["rivals"].split(RIVAL_SEPARATOR)[0]:
        shared = {key: x for key, x in own_settings(row).items() if key in (*WINDOW_SETTINGS, "revision")}
        base = _ask_for(base, shared, wanted)
    if row["adapter"] + UNTRAINED_SUFFIX in adapters():
        settings = {key: x for key, x in own_settings(row).items() if key not in ("epochs", "learning_rate")}
        twin = _ask_for(row["method"] + UNTRAINED_SUFFIX, settings, wanted)
    elif row["adapter"] and "epochs" in find_detector(row["method"]).settings:
        twin = _ask_for(row["method"], own_settings(row) | {"epochs": 0}, wanted)
    with TemporaryDirectory() as scratch:
        write_csv(file_list := Path(scratch) / "series.csv", pd.DataFrame({"file_name": list(source.entries)}))
        chosen = {"seeds": ours["seed"].nunique(), "precision": row["precision"] or "auto", "file_list": file_list}
        listener.planned(plan := make_plan(replace(source.options, detectors=tuple(wanted.values()), **chosen)))
    rows = execute(plan, listener)
    rows = rows[rows["series"].isin(source.entries)]
    best = suite_mean(per_series(rows, UNTIED).filter(ONE_LINERS).dropna(), averages_datasets(rows)).idxmax()
    sides = [row["detector"], base := base or best, *filter(None, [twin := None if twin == row["detector"] else twin])]
    rows = scored_rows(rows[rows["detector"].isin([*sides, best])])
    for side in sides[1:]:
        if side == sides[0] or (theirs := rows[rows["detector"] == side]).empty:
            raise TabNclError(f"{side} has no finished row that {sides[0]} could be set against; give another --base.")
        if unlike := conflicts(row, theirs.iloc[0]):
            raise TabNclError(f"{sides[0]} and {side} differ in their {unlike[0]}; run both again.")
    each_series = source.smoothed(rows[rows["detector"].isin(sides)], [folder], WIDTHS, every_metric=False)
    smoothed = pd.DataFrame(row for found in listener.counted(each_series, len(source.entries)) for row in found)
    groups = [trait_of(smoothed, trait, data) for trait in trait_names(row["suite"])]
    return Audit(rows, smoothed, sides[0], base, twin, best, groups)


def _ask_for(name: str, settings: Mapping[str, Any], wanted: dict[str, Request]) -> str:
    """Add the detector, with those of the settings that it has, and return its label."""
    spec = find_detector(name)
    settings = spec.changed(settings)
    wanted[label := label_of(spec.name, settings)] = Request(spec, settings)
    return label


def write_audit(found: Audit, table: pd.DataFrame, out: Path) -> None:
    conclusion, *sentences = map(escape_markdown, found.verdict(table))
    parts = [
        f"# Audit of {escape_markdown(found.detector)} on {escape_markdown(found.rows['suite'].iloc[0])}",
        f"**{conclusion}**",
    ]
    parts += [
        "\n".join(f"- {each}" for each in sentences),
        as_markdown(table),
        "![Smoothing](smoothing.png) ![Cost](cost.png)",
    ]
    write_text(out / "audit.md", "\n\n".join(parts) + "\n")
    write_text(out / "audit.tex", as_latex(table) + "\n")
    write_csv(out / "audit.csv", table.round(6))
    curves = plots.curves_of(found.smoothed.assign(line=found.smoothed["detector"], x=found.smoothed["width"]), UNTIED)
    for kind in ("png", "pdf"):
        plots.write_figure(
            out / f"smoothing.{kind}", plots.sensitivity, curves.rename_axis(["", "rows smoothed over"]), UNTIED
        )
        plots.write_figure(out / f"cost.{kind}", plots.cost, found.costs(), UNTIED)
