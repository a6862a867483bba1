"""Whether each adapter helps. Backbones are set side by side only on series that all of them were run on."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from tab_ncl.adapters.spec import UNTRAINED_SUFFIX, adapters
from tab_ncl.benchmark.results.gains import pairs
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.statistics import (
    BETTER,
    IS_LEVEL,
    NOT_SHOWN,
    SERIES_TEST,
    WORSE,
    Test,
    claim,
    holm,
    paired,
)

HELPS = "helps"
HARMS = "harms"
_VERDICTS = {BETTER: HELPS, WORSE: HARMS, IS_LEVEL: IS_LEVEL, NOT_SHOWN: NOT_SHOWN}
_COLUMNS = ["detector", "dataset", "verdict", "without", "with", "gain", "untrained", *SERIES_TEST, "p_holm"]


@dataclass(frozen=True)
class Verdicts:
    """What one adapter does for each backbone.

    Attributes:
        adapter: Its name.
        scopes: Each set of series that some backbone covers, widest first: its description, and a table of the
            backbones that cover it.
        by_dataset: The widest of those, dataset by dataset.
        findings: A sentence for each dataset on which it helps or harms, which names the backbones.
    """

    adapter: str
    scopes: list[tuple[str, pd.DataFrame]]
    by_dataset: pd.DataFrame
    findings: list[str]


def verdicts(results: Results) -> list[Verdicts]:
    """Return the verdicts on every adapter that is no control. NCL's come first."""
    rows = results.detectors
    controls = {name for name, adapter in adapters().items() if adapter.control}
    bases: dict[str, dict[str, str]] = defaultdict(dict)
    untrained = {}
    for detector, rival in pairs(results):
        adapter = rows[detector]["adapter"]
        if rows[rival]["adapter"] == adapter + UNTRAINED_SUFFIX:
            untrained[detector] = rival
        elif rows[rival]["method"] == rows[detector]["backbone"] and adapter not in controls:
            bases[adapter][detector] = rival
    found = []
    for adapter in sorted(bases, key=lambda name: (name != "NCL", name)):
        parts = _covered_parts(results, bases[adapter])
        if not parts:
            continue
        scopes = []
        for part in parts:
            description = f"the {len(part)} series of {', '.join(part.index.unique('dataset'))}"
            scopes.append((description, _tested(results, [part], bases[adapter], untrained).drop(columns="dataset")))
        datasets = [part for _, part in parts[0].groupby("dataset")]
        by_dataset = _tested(results, datasets, bases[adapter], untrained).drop(columns="p_datasets")
        found.append(Verdicts(adapter, scopes, by_dataset, _findings(by_dataset, bases[adapter])))
    return found


def _covered_parts(results: Results, bases: dict[str, str]) -> list[pd.DataFrame]:
    """Return the figures on each set of series that an adapted detector shares with its base, widest first."""
    figures = results.figures(results.protocol.headline)
    covered = {tuple(figures[list(pair)].dropna().index) for pair in bases.items()} - {()}
    return [figures.loc[list(series)] for series in sorted(covered, key=lambda series: (-len(series), series))]


def _tested(
    results: Results, parts: list[pd.DataFrame], bases: dict[str, str], untrained: dict[str, str]
) -> pd.DataFrame:
    """Test each detector against its base on each part that both cover. All these tests are one family."""
    metric = results.metric(results.protocol.headline)
    averages_datasets = results.protocol.averages_datasets
    lines = []
    for part in parts:
        for detector, base in bases.items():
            if part[[detector, base]].isna().any(axis=None):
                continue
            test = paired(part[detector], part[base], averages_datasets, metric.sign)
            control = untrained.get(detector)
            if control and part[control].notna().all():
                test["untrained"] = paired(part[control], part[base], averages_datasets, metric.sign)["gain"]
            lines.append({"detector": detector, "dataset": part.index[0][0]} | test)
    table = pd.DataFrame(lines)
    table["p_holm"] = holm(table["p"])
    table["verdict"] = [
        _VERDICTS[claim(line.gain, Test(line.ci_low, line.ci_high, line.p_holm), metric)] for line in table.itertuples()
    ]
    return table[[name for name in (*_COLUMNS, "p_datasets") if name in table]]


def _findings(by_dataset: pd.DataFrame, bases: dict[str, str]) -> list[str]:
    """Return a sentence for each dataset on which the adapter helps or harms some backbones."""
    sentences = []
    for dataset, lines in by_dataset.groupby("dataset"):
        clauses = []
        for verdict in (HELPS, HARMS):
            backbones = lines.loc[lines["verdict"] == verdict, "detector"].map(bases)
            if len(backbones):
                clauses.append(f"{verdict} {', '.join(backbones)} ({len(backbones)} of {len(lines)})")
        if clauses:
            sentences.append(f"On {dataset}, it {', and '.join(clauses)}.")
    return sentences
