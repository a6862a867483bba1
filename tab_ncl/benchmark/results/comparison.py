"""Any detectors side by side: from the user's runs, from the committed rows, or as others published them."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd

from tab_ncl.benchmark.results.display import labels_called, one_label
from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.provenance import IMPORTED, conditions
from tab_ncl.benchmark.results.published import published_by_series, published_entries
from tab_ncl.benchmark.results.ranking import HEADLINE, earned, leaderboard, per_series, scored_rows, suite_mean
from tab_ncl.benchmark.results.rows import metric_names, read_results
from tab_ncl.benchmark.results.statistics import holm, paired
from tab_ncl.benchmark.suites.registry import SUITES, protocol_of
from tab_ncl.catalog.tsb_ad import UNLIKE_PUBLISHED
from tab_ncl.errors import TabNclError, suggest

_COMMITTED, PUBLISHED, _OWN = "committed", "published", "your run"
WITHOUT_TIES = "without_ties"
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


@dataclass(frozen=True)
class Shared:
    """The series that some detectors all scored. Each frame has a column for each detector, in the order asked for."""

    figures: pd.DataFrame
    earned: pd.DataFrame
    """Without what tied scores gained."""
    about: pd.DataFrame
    """A row for each of those columns: its `detector`, its `source`, and `conditions` that another does not share."""


def shared_figures(own: pd.DataFrame | None, suite: str, detectors: Sequence[str], metric: str) -> Shared:
    if metric not in metric_names(suite):
        raise TabNclError(f"{suite} has no metric {metric!r}. {suggest(metric, metric_names(suite))}")
    pools = _pools(own, suite)
    labels = {pool: rows["detector"].unique().tolist() for pool, rows in pools.items()}
    if (published := published_by_series(suite)) is not None and metric == HEADLINE:
        labels[PUBLISHED] = list(published)
    chosen = [_find(name, labels, metric) for name in detectors]
    if len(set(chosen)) < len(chosen):
        raise TabNclError("Name each detector once.")
    figures, merits, sources, firsts = [], [], [], dict[int, Any]()
    for place, (pool, label) in enumerate(chosen):
        if published is not None and pool == PUBLISHED:
            figures.append(published[label])
            merits.append(published[label])
            sources.append(f"published, not rerun ({published_entries(suite).loc[label, 'status']})")
        else:
            rows = pools[pool][pools[pool]["detector"] == label]
            figures.append(per_series(rows, metric)[label])
            merits.append(earned(rows, metric)[label])
            sources.append(_source(pool, firsts.setdefault(place, rows.iloc[0])))
    shared = pd.concat(figures, axis=1, ignore_index=True).dropna().sort_index()
    if shared.empty:
        raise TabNclError(f"No series has a {metric} for all of these detectors.")
    unlike = dict(zip(firsts, conditions(list(firsts.values())), strict=True))
    about = pd.DataFrame({"detector": [label for _, label in chosen], "source": sources})
    about["conditions"] = [unlike.get(place, "") for place in about.index]
    return Shared(shared, pd.concat(merits, axis=1, ignore_index=True).loc[shared.index], about)


def footnotes(about: pd.DataFrame) -> list[str]:
    """What a table or figure must say of itself, if its detectors differ in their source or in how they were run."""
    notes = []
    for heading, column in (("Not run alike", "conditions"), ("Sources", "source")):
        names = about[about[column] != ""].groupby(column, sort=False)["detector"].agg(", ".join)
        if len(names) and list(names.index) != [_OWN]:
            notes.append(f"{heading}. " + "; ".join(f"{who}: {what}" for what, who in names.items()) + ".")
    return notes


def comparison(shared: Shared, suite: str, metric: str, groups: pd.Series | None = None) -> pd.DataFrame:
    """A row for each detector, overall and then on each dataset or each of the series' `groups`.

    The first detector is tested against each other.
    """
    if len(shared.about) < 2:
        raise TabNclError("Name two different detectors or more, each once.")
    by_dataset_first, rows = protocol_of(suite).averages_datasets, []
    scopes = "dataset" if groups is None else shared.figures.index.get_level_values("series").map(groups)
    for scope, part in [(OVERALL, shared.figures), *shared.figures.groupby(scopes)]:
        means, merits = (suite_mean(each.loc[part.index], by_dataset_first) for each in (part, shared.earned))
        for place, about in enumerate(shared.about.to_dict("records")):
            row = {"dataset": scope, **about, "series": len(part), metric: means[place], WITHOUT_TIES: merits[place]}
            if place:
                test = paired(part[0], part[place], by_dataset_first)
                row |= {"lead_of_first": test["gain"]} | {name: test[name] for name in _FIGURES}
            rows.append(row)
    table = pd.DataFrame(rows).astype({"wins": "Int64", "losses": "Int64"})
    # The overall tests are one family, and all the datasets' tests are another.
    return table.assign(p_holm=table.groupby(table.index < len(shared.about))["p_value"].transform(holm))


def _pools(own: pd.DataFrame | None, suite: str) -> dict[str, pd.DataFrame]:
    """Scored rows by where they come from, in order of precedence."""
    committed = committed_rows(suite)
    if own is not None and committed is not None:
        theirs = committed["series"].map(own.groupby("series")["data_digest"].first())
        if (differs := theirs.notna() & (theirs != committed["data_digest"])).any():
            names = committed.loc[differs, "series"].unique()
            warn(f"Your copy of {len(names)} series, such as {names[0]}, is not the committed rows' one.", stacklevel=1)
            committed = committed[~differs]
    if own is not None:
        for name in set(own["detector"]) - {label.partition("#")[0] for label in scored_rows(own)["detector"]}:
            warn(f"Your run of {name} has no finished series.", stacklevel=1)
    return {name: scored_rows(rows) for name, rows in (("", own), (_COMMITTED, committed)) if rows is not None}


def _find(name: str, pools: dict[str, list[str]], metric: str) -> tuple[str, str]:
    """The first pool that has the detector, with any settings. `committed:NAME` and `published:NAME` skip ahead."""
    where, _, rest = name.partition(":")
    searched, name = ([where], rest) if where in (_COMMITTED, PUBLISHED) and where in pools else (list(pools), name)
    for pool in searched:
        if labels_called(name, pools[pool]):
            return pool, one_label(name, pools[pool])
    advice = suggest(name, [label for pool in searched for label in pools[pool]])
    raise TabNclError(f"There is no {metric} by series for {name!r}; `tsb-run` computes one. {advice}")


def _source(pool: str, row: pd.Series) -> str:
    if pool == _COMMITTED:
        return "committed rows"
    if row["method"] in UNLIKE_PUBLISHED:
        return f"{_OWN} (TSB-AD's code does not give its published rows)"
    return "imported scores" if row["origin"] == IMPORTED else _OWN
