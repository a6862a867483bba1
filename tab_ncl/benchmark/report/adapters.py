"""Whether each adapter helps. Backbones are set side by side only on series that all of them scored."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.adapters.spec import UNTRAINED_SUFFIX, adapters
from tab_ncl.benchmark.results.gains import pairs
from tab_ncl.benchmark.results.ranking import averages_datasets, per_series, scored_rows
from tab_ncl.benchmark.results.statistics import LEVEL, holm, paired


@dataclass(frozen=True)
class Verdicts:
    adapter: str
    scopes: list[tuple[str, pd.DataFrame]]
    """Each set of series that some backbone covers, widest first, with the backbones that cover it."""
    by_dataset: pd.DataFrame
    """The widest of those, dataset by dataset."""


def verdicts(results: pd.DataFrame) -> list[Verdicts]:
    rows, by_series = scored_rows(results).drop_duplicates("detector").set_index("detector"), per_series(results)
    controls = {name for name, adapter in adapters().items() if adapter.control}
    plain: dict[str, dict[str, str]] = defaultdict(dict)
    untrained = {}
    for detector, rival in pairs(results):
        adapter = rows.loc[detector, "adapter"]
        if rows.loc[rival, "adapter"] == adapter + UNTRAINED_SUFFIX:
            untrained[detector] = rival
        elif rows.loc[rival, "method"] == rows.loc[detector, "backbone"] and adapter not in controls:
            plain[adapter][detector] = rival

    def tested(bases: dict[str, str], parts: list[pd.DataFrame]) -> pd.DataFrame:
        found = []
        for part in parts:
            for detector in (each for each in bases if part[[each, bases[each]]].notna().all(axis=None)):
                test = paired(part[detector], part[bases[detector]], averages_datasets(results))
                if (twin := untrained.get(detector)) and part[twin].notna().all():
                    test["untrained"] = paired(part[twin], part[bases[detector]], averages_datasets(results))["gain"]
                found.append({"detector": detector, "dataset": part.index[0][0]} | test)
        table = pd.DataFrame(found).assign(p_holm=lambda table: holm(table["p_value"]))
        clear = table["p_holm"] < LEVEL
        table["verdict"] = np.select([clear & (table["gain"] > 0), clear], ["helps", "harms"], "no clear change")
        shown = [
            "detector",
            "dataset",
            "verdict",
            "without",
            "with",
            "gain",
            "untrained",
            "ci_low",
            "ci_high",
            "p_holm",
        ]
        return table[[name for name in shown if name in table]]

    found = []
    for adapter, bases in sorted(plain.items(), key=lambda item: (item[0] != "NCL", item[0])):
        covered = {tuple(by_series[list(pair)].dropna().index) for pair in bases.items()} - {()}
        if parts := [by_series.loc[list(series)] for series in sorted(covered, key=lambda each: (-len(each), each))]:
            scopes = [(_described(part), tested(bases, [part]).drop(columns="dataset")) for part in parts]
            found.append(Verdicts(adapter, scopes, tested(bases, [part for _, part in parts[0].groupby("dataset")])))
    return found


def _described(part: pd.DataFrame) -> str:
    return f"the {len(part)} series of {', '.join(part.index.unique('dataset'))}"
