"""What each adapter adds: every detector against the rivals that its rows name, with seeds averaged first."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from tab_ncl.leaderboard.paired import paired
from tab_ncl.leaderboard.results import RIVAL_SEPARATOR
from tab_ncl.leaderboard.standings import averages_datasets, per_series, scored_rows
from tab_ncl.settings import ONLY_LOCATE_WEIGHTS

OVERALL = "all"
_WINDOW_SETTINGS = ("checkpoint", "context", "horizon", "target", "channels")
_SHARED_SETTINGS = (*_WINDOW_SETTINGS, "live")
_COLUMNS = ["detector", "against", "dataset", "series", "without", "with", "gain", "gain_percent", "wins", "losses"]


def pairs(results: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Each detector with each rival. The rival has the same settings if there is one, and else the same windows."""
    rows = scored_rows(results).drop_duplicates("detector").sort_values("detector")
    detectors = list(rows.assign(changed=rows["changed_settings"].map(_changed)).itertuples())
    for ours in detectors:
        for method in filter(None, ours.rivals.split(RIVAL_SEPARATOR)):
            candidates = [theirs for theirs in detectors if theirs.method == method]
            for wanted in (
                ours.changed,
                {name: ours.changed[name] for name in _SHARED_SETTINGS if name in ours.changed},
            ):
                if found := [theirs for theirs in candidates if theirs.changed == _that_apply(wanted, theirs)]:
                    alike = [
                        each for each in found if (each.revision, each.precision) == (ours.revision, ours.precision)
                    ]
                    yield from ((ours.detector, theirs.detector) for theirs in alike or found)
                    break


def _changed(text: str) -> dict[str, Any]:
    changed = json.loads(text or "{}")
    return {name: value for name, value in changed.items() if name not in ONLY_LOCATE_WEIGHTS}


def _that_apply(settings: dict[str, Any], rival: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if rival.backbone or name not in _WINDOW_SETTINGS}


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
