"""Any detectors side by side: from the user's runs, from the committed rows, or as others published them."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd

from tab_ncl.catalog.tsb_ad import UNLIKE_PUBLISHED
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.leaderboard.gains import OVERALL
from tab_ncl.leaderboard.paired import holm, paired
from tab_ncl.leaderboard.published import published_by_series, published_entries
from tab_ncl.leaderboard.results import find_labels, metric_names, read_results
from tab_ncl.leaderboard.standings import HEADLINE, leaderboard, per_series, scored_rows, suite_mean
from tab_ncl.names import matching, plain
from tab_ncl.suites.registry import SUITES, protocol_of

_COMMITTED, PUBLISHED = "committed", "published"
_FIGURES = ("wins", "losses", "ci_low", "ci_high", "p_value")


def committed_rows(suite: str) -> pd.DataFrame | None:
    """The project's own results, which are installed with it."""
    folder = Path(str(files("tab_ncl_leaderboards"))) / suite
    return read_results([folder]) if suite in SUITES and folder.is_dir() else None


def chosen_results(own: pd.DataFrame | None, suite: str | None, detectors: Sequence[str]) -> tuple[str, list[str]]:
    """The suite, and the detectors: those of `own`, best first, unless some are named."""
    if own is not None:
        if suite not in (None, own["suite"].iloc[0]):
            raise TabNclError(f"These results are of {own['suite'].iloc[0]}, not {suite}, and suites never mix.")
        return own["suite"].iloc[0], list(detectors or leaderboard(own)["detector"])
    if suite is None:
        raise TabNclError("Give your results, or the --suite whose committed and published figures to compare.")
    if not detectors:
        raise TabNclError("Name the detectors to compare.")
    return suite, list(detectors)


def shared_figures(own: pd.DataFrame | None, suite: str, detectors: Sequence[str], metric: str) -> pd.DataFrame:
    """A row for each series that all the detectors have, and a column (where it is from, label) for each detector."""
    if metric not in metric_names(suite):
        raise TabNclError(f"{suite} has no metric {metric!r}. {suggest(metric, metric_names(suite))}")
    pools = _pools(own, suite, metric)
    chosen = [_find(name, pools, metric) for name in detectors]
    if len(set(chosen)) < len(chosen):
        raise TabNclError("Name each detector once.")
    shared = pd.concat({key: pools[key[0]][key[1]] for key in chosen}, axis=1).dropna().sort_index()
    if shared.empty:
        raise TabNclError(f"No series has a {metric} for all of these detectors.")
    return shared


def comparison(own: pd.DataFrame | None, suite: str, detectors: Sequence[str], metric: str) -> pd.DataFrame:
    """A row for each detector, overall and then on each dataset. The first detector is tested against each other."""
    if len(set(detectors)) < max(len(detectors), 2):
        raise TabNclError("Name two different detectors or more, each once.")
    shared = shared_figures(own, suite, detectors, metric)
    chosen: list[Any] = list(shared)
    by_dataset_first, rows = protocol_of(suite).averages_datasets, []
    for scope, part in [(OVERALL, shared), *shared.groupby("dataset")]:
        means = suite_mean(part, by_dataset_first)
        for key in chosen:
            row = {"dataset": scope, "detector": key[1], "source": _source(key, own, suite), "series": len(part)}
            row[metric] = means[key]
            if key != chosen[0]:
                test = paired(part[chosen[0]], part[key], by_dataset_first)
                row |= {"lead_of_first": test["gain"]} | {name: test[name] for name in _FIGURES}
            rows.append(row)
    table = pd.DataFrame(rows).astype({"wins": "Int64", "losses": "Int64"})
    # The overall tests are one family, and all the datasets' tests are another.
    return table.assign(p_holm=table.groupby(table.index < len(chosen))["p_value"].transform(holm))


def _pools(own: pd.DataFrame | None, suite: str, metric: str) -> dict[str, pd.DataFrame]:
    """By where they come from, in order of precedence: figures with a row per series and a column per detector."""
    committed = committed_rows(suite)
    if own is not None and committed is not None:
        theirs = committed["series"].map(own.groupby("series")["data_digest"].first())
        if (differs := theirs.notna() & (theirs != committed["data_digest"])).any():
            names = committed.loc[differs, "series"].unique()
            warn(f"Your copy of {len(names)} series, such as {names[0]}, is not the committed rows' one.", stacklevel=1)
            committed = committed[~differs]
    found = {name: per_series(rows, metric) for name, rows in (("", own), (_COMMITTED, committed)) if rows is not None}
    if metric == HEADLINE and (published := published_by_series(suite)) is not None:
        found[PUBLISHED] = published
    return found


def _find(name: str, pools: dict[str, pd.DataFrame], metric: str) -> tuple[str, str]:
    """`committed:NAME` and `published:NAME` reach past a detector of the same name."""
    where, _, rest = name.partition(":")
    searched, name = ([where], rest) if where in (_COMMITTED, PUBLISHED) and where in pools else (list(pools), name)
    for pool in searched:
        if matches := matching(name, pools[pool]):
            return pool, matches[0]
        if versions := [label for label in pools[pool] if plain(label.rpartition("#")[0]) == plain(name)]:
            raise TabNclError(f"These results hold several versions of {name}; choose from {', '.join(versions)}.")
    for pool in searched:
        if len(changed := find_labels(name, pools[pool])) == 1:
            return pool, changed[0]
        if changed:
            raise TabNclError(f"{name} was run with several settings; choose from {', '.join(changed)}.")
    known = [label for pool in searched for label in pools[pool]]
    advice = f"Run it: tsb-run --detector {name}" if name.startswith("Var-") else suggest(name, known)
    raise TabNclError(f"There is no {metric} by series for {name!r}. {advice}")


def _source(key: tuple[str, str], own: pd.DataFrame | None, suite: str) -> str:
    pool, label = key
    if pool == PUBLISHED:
        return f"published, not rerun ({published_entries(suite).loc[label, 'status']})"
    if pool == _COMMITTED or own is None:
        return "committed rows"
    if label in UNLIKE_PUBLISHED:
        return "your run (TSB-AD's code does not give its published rows)"
    rows = scored_rows(own)
    return "imported scores" if (rows.loc[rows["detector"] == label, "origin"] == "imported").any() else "your run"
