"""What each adapter adds: every detector against the rivals that its rows name, with seeds averaged first."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from tab_ncl.benchmark.results.key import WINDOW_SETTINGS, Row, changed_settings, conflicts, rivals_of
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.statistics import DATASETS_TEST, SERIES_TEST, paired

OVERALL = "all"
_SHARED_SETTINGS = (*WINDOW_SETTINGS, "live")
_FIGURES = ["series", "without", "with", "gain", "gain_percent", "wins", "losses"]
COLUMNS = ["detector", "against", "dataset", "metric", *_FIGURES, *SERIES_TEST, "datasets", *DATASETS_TEST]


def pairs(results: Results) -> Iterator[tuple[str, str]]:
    """Yield each detector with each of its rivals."""
    current = [row for name, row in results.detectors.items() if name not in results.superseded]
    by_method = defaultdict(list)
    for row in current:
        by_method[row["method"]].append(row)
    for ours in current:
        for method in rivals_of(ours):
            rival = _closest_rival(ours, by_method[method])
            if rival:
                yield ours["detector"], rival["detector"]


def _closest_rival(ours: Row, candidates: list[Row]) -> Row | None:
    """Return the candidate with the same settings if there is one, and else one with the same windows."""
    candidates = [row for row in candidates if row["perturbation"] == ours["perturbation"] and not conflicts(ours, row)]
    changed = changed_settings(ours)
    shared = {name: value for name, value in changed.items() if name in _SHARED_SETTINGS}
    for wanted in (changed, shared):
        for row in candidates:
            if changed_settings(row) == _that_apply(wanted, row):
                return row
    return None


def _that_apply(settings: dict[str, Any], rival: Row) -> dict[str, Any]:
    """Return the settings that the rival could share. One without a backbone has no window settings."""
    return {name: value for name, value in settings.items() if rival["backbone"] or name not in WINDOW_SETTINGS}


def gains(results: Results) -> pd.DataFrame:
    """Return each pair's gain in the headline metric: overall and, if datasets are averaged first, on each."""
    protocol = results.protocol
    metric = results.metric(protocol.headline)
    lines = []
    for detector, rival in pairs(results):
        shared = results.figures(metric.name)[[detector, rival]].dropna()
        if shared.empty:
            continue
        scopes = [(OVERALL, shared)]
        if protocol.averages_datasets:
            scopes += list(shared.groupby("dataset"))
        for scope, part in scopes:
            test = paired(part[detector], part[rival], protocol.averages_datasets, metric.sign)
            lines.append({"detector": detector, "against": rival, "dataset": scope, "metric": metric.name} | test)
    return pd.DataFrame(lines, columns=COLUMNS)
