"""The leaderboard: a row per detector, averaged as its suite does, with nothing imputed."""

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.results.provenance import separate_makes, superseded, unofficial
from tab_ncl.benchmark.results.rows import metric_names
from tab_ncl.benchmark.suites.registry import protocol_of

HEADLINE = "VUS-PR"
_RANKED_COVERAGE = 0.9
_REWARD_TIES = (HEADLINE, "R-AUC-PR")


def averages_datasets(results: pd.DataFrame) -> bool:
    return protocol_of(results["suite"].iloc[0]).averages_datasets


def scored_rows(results: pd.DataFrame) -> pd.DataFrame:
    """A series counts for a detector only if every seed that was tried on it succeeded."""
    results = separate_makes(results)
    complete = (results["status"] == "ok").groupby([results["detector"], results["series"]]).transform("all")
    return results[complete].assign(seconds=lambda rows: rows["fit_seconds"] + rows["score_seconds"])


def per_series(results: pd.DataFrame, column: str = HEADLINE) -> pd.DataFrame:
    """Seeds averaged: a row per dataset and series, a column per detector."""
    return scored_rows(results).groupby(["dataset", "series", "detector"])[column].mean().unstack()


def suite_mean(by_series: pd.DataFrame, by_dataset_first: bool) -> pd.Series:
    return (by_series.groupby("dataset").mean() if by_dataset_first else by_series).mean()


def untied_where_complete(tied: pd.DataFrame, untied: pd.DataFrame) -> pd.DataFrame:
    """Older rows have no untied figure, and a mean over the others alone could not stand beside the official one."""
    untied = untied.reindex_like(tied)
    return untied.loc[:, untied.count() == tied.count()]


def earned(results: pd.DataFrame, metric: str = HEADLINE) -> pd.DataFrame:
    """`per_series`, with tied scores put in a random order. Whatever is ranked or marked as the best goes by this.

    A flagged row that has no untied figure may owe everything to its ties.
    """
    gained = (results[HEADLINE] - results[UNTIED]).fillna(results[metric].where(results["flag"] != "", 0))
    return per_series(results.assign(earned=results[metric] - gained * (metric in _REWARD_TIES)), "earned")


def rankable(results: pd.DataFrame, dataset: str | None = None) -> pd.DataFrame:
    """`earned`, for the current detectors that cover nearly as many series as any does, on those that all share."""
    by_series = earned(results if dataset is None else results[results["dataset"] == dataset])
    covered = by_series.drop(columns=[*superseded(results), *unofficial(results)], errors="ignore").count()
    return by_series[covered.index[covered >= _RANKED_COVERAGE * covered.max()]].dropna()


def leaderboard(results: pd.DataFrame) -> pd.DataFrame:
    everything, scored = separate_makes(results), scored_rows(results)
    by_dataset_first = averages_datasets(results)
    metrics = metric_names(results["suite"].iloc[0])
    means = scored.groupby(["dataset", "series", "detector"])[[*metrics, "seconds"]].mean()
    by_series = means[HEADLINE].unstack()
    ranked = rankable(results)

    def count_series(rows: pd.DataFrame) -> pd.Series:
        return rows.groupby("detector")["series"].nunique().reindex(board.index, fill_value=0)

    board = pd.DataFrame(index=pd.Index(sorted(everything["detector"].unique()), name="detector"))
    board[HEADLINE] = suite_mean(by_series, by_dataset_first)
    board[UNTIED] = suite_mean(untied_where_complete(by_series, means[UNTIED].unstack()), by_dataset_first)
    board["seed_std"] = _spread_over_seeds(scored, by_dataset_first)
    if by_dataset_first:
        board[f"{HEADLINE}_over_series"] = by_series.mean()
    board["coverage"] = (
        count_series(scored).astype(str) + f" of {max(results['suite_size'].max(), results['series'].nunique())}"
    )
    board["failed"] = count_series(everything[everything["status"] == "failed"])
    board["unscorable"] = count_series(everything[everything["status"] == "unscorable"])
    board["flagged"] = count_series(scored[scored["flag"] != ""])
    board["seeds"] = everything.groupby("detector")["seed"].nunique()
    board["mean_rank"] = ranked.rank(axis=1, ascending=False).mean()
    board["ranked_on"] = pd.Series(len(ranked), index=ranked.columns, dtype="Int64")
    board["stale"] = board.index.isin(list(superseded(results)))
    board[["median_seconds", "mean_seconds"]] = means["seconds"].groupby("detector").agg(["median", "mean"])
    board["warm_up_seconds"] = scored.groupby("detector")["warm_up_seconds"].max()
    for metric in metrics[1:-1]:
        board[metric] = suite_mean(means[metric].unstack(), by_dataset_first)
    board = board.join(by_series.groupby("dataset").mean().T, rsuffix=" (dataset)")
    # A mean over a few series must not head the table.
    merit = suite_mean(earned(results), by_dataset_first).reindex(board.index)
    order = np.lexsort((-merit.fillna(-1), board["ranked_on"].isna()))
    return board.iloc[order].reset_index()


def _spread_over_seeds(scored: pd.DataFrame, by_dataset_first: bool) -> pd.Series:
    """The sample deviation of the headline over seeds, on the series that have all of them."""
    spreads = {
        detector: suite_mean(
            rows.pivot(index=["dataset", "series"], columns="seed", values=HEADLINE).dropna(), by_dataset_first
        ).std()
        for detector, rows in scored.groupby("detector")
    }
    return pd.Series(spreads, dtype=float)


def by_dataset(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each detector and dataset. Ranks are within the dataset."""
    scored, seconds = scored_rows(results), per_series(results, "seconds")
    untied, merit = per_series(results, UNTIED), earned(results).groupby("dataset").mean()
    tables = []
    for dataset, part in per_series(results).groupby("dataset"):
        part = part.dropna(axis=1, how="all")
        ranked = rankable(results, str(dataset))
        columns = {
            "dataset": dataset,
            HEADLINE: part.mean(),
            UNTIED: untied_where_complete(part, untied).mean(),
            "seed_std": _spread_over_seeds(scored[scored["dataset"] == dataset], False),
            "series": part.count(),
            "mean_rank": ranked.rank(axis=1, ascending=False).mean(),
            "ranked_on": pd.Series(len(ranked), index=ranked.columns, dtype="Int64"),
            "median_seconds": seconds.loc[dataset, part.columns].median(),
            "mean_seconds": seconds.loc[dataset, part.columns].mean(),
        }
        tables.append(
            pd.DataFrame(columns).loc[
                merit.loc[dataset, part.columns].sort_values(ascending=False, kind="stable").index
            ]
        )
    return pd.concat(tables).rename_axis("detector").reset_index()
