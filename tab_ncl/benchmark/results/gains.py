"""What each adapter adds: every detector against the rivals that its rows name, with seeds averaged first."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tab_ncl.benchmark.results.provenance import (
    RIVAL_SEPARATOR,
    WINDOW_SETTINGS,
    changed_settings,
    conflicts,
    perturbation_of,
    superseded,
)
from tab_ncl.benchmark.results.ranking import averages_datasets, per_series, scored_rows
from tab_ncl.benchmark.results.statistics import paired

OVERALL = "all"
_SHARED_SETTINGS = (*WINDOW_SETTINGS, "live")
_COLUMNS = ["detector", "against", "dataset", "series", "without", "with", "gain", "gain_percent", "wins", "losses"]


def pairs(results: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Each detector with each rival. The rival has the same settings if there is one, and else the same windows."""
    rows = scored_rows(results).drop_duplicates("detector").sort_values("detector")
    current = [
        (row, changed_settings(row)) for row in rows[~rows["detector"].isin(superseded(results))].to_dict("records")
    ]
    for ours, changed in current:
        shared = {name: changed[name] for name in _SHARED_SETTINGS if name in changed} | perturbation_of(ours)
        for method in filter(None, ours["rivals"].split(RIVAL_SEPARATOR)):
            rivals = [(row, theirs) for row, theirs in current if row["method"] == method and not conflicts(ours, row)]
            alike = (
                row for wanted in (changed, shared) for row, theirs in rivals if theirs == _that_apply(wanted, row)
            )
            if rival := next(alike, None):
                yield ours["detector"], rival["detector"]


def _that_apply(settings: dict[str, Any], rival: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if rival["backbone"] or name not in WINDOW_SETTINGS}


def gains(results: pd.DataFrame) -> pd.DataFrame:
    by_series, by_dataset_first = per_series(results), averages_datasets(results)
    rows = []
    for detector, rival in pairs(results):
        shared = by_series[[detector, rival]].dropna()
        scopes = [(OVERALL, shared), *(shared.groupby("dataset") if by_dataset_first else [])]
        rows += [
            {"detector": detector, "against": rival, "dataset": scope}
            | paired(part[detector], part[rival], by_dataset_first)
            for scope, part in scopes
            if len(part)
        ]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "ci_low", "ci_high", "p_value"])
