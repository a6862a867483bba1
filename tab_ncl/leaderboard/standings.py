"""The leaderboard: a row per detector, averaged as its suite does, with nothing imputed."""

import numpy as np
import pandas as pd

from tab_ncl.leaderboard.results import metric_names, separate_configurations
from tab_ncl.metrics.protocols import UNTIED
from tab_ncl.suites.registry import protocol_of

HEADLINE = "VUS-PR"
_RANKED_COVERAGE = 0.9


def averages_datasets(results: pd.DataFrame) -> bool:
    return protocol_of(results["suite"].iloc[0]).averages_datasets


def scored_rows(results: pd.DataFrame) -> pd.DataFrame:
    """A series counts for a detector only if every seed that was tried on it succeeded."""
    results = separate_configurations(results)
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


def rankable(by_series: pd.DataFrame) -> pd.DataFrame:
    """The detectors that cover nearly as many series as any does, on the series that all of them share."""
    covered = by_series.count()
    return by_series.loc[:, covered >= _RANKED_COVERAGE * covered.max()].dropna()


def leaderboard(results: pd.DataFrame) -> pd.DataFrame:
    everything, scored = separate_configurations(results), scored_rows(results)
    by_dataset_first = averages_datasets(results)
    metrics = metric_names(results["suite"].iloc[0])
    means = scored.groupby(["dataset", "series", "detector"])[[*metrics, "seconds"]].mean()
    by_series = means[HEADLINE].unstack()
    ranked = rankable(by_series)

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
    board["mean_seconds"] = means["seconds"].groupby("detector").mean()
    for metric in metrics[1:-1]:
        board[metric] = suite_mean(means[metric].unstack(), by_dataset_first)
    board = board.join(by_series.groupby("dataset").mean().T, rsuffix=" (dataset)")
    # A mean over a few series must not head the table.
    order = np.lexsort((-board[HEADLINE].fillna(-1), board["ranked_on"].isna()))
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
    untied = per_series(results, UNTIED)
    tables = []
    for dataset, part in per_series(results).groupby("dataset"):
        part = part.dropna(axis=1, how="all")
        ranked = rankable(part)
        columns = {
            "dataset": dataset,
            HEADLINE: part.mean(),
            UNTIED: untied_where_complete(part, untied).mean(),
            "seed_std": _spread_over_seeds(scored[scored["dataset"] == dataset], False),
            "series": part.count(),
            "mean_rank": ranked.rank(axis=1, ascending=False).mean(),
            "ranked_on": pd.Series(len(ranked), index=ranked.columns, dtype="Int64"),
            "mean_seconds": seconds.loc[dataset, part.columns].mean(),
        }
        tables.append(pd.DataFrame(columns).sort_values(HEADLINE, ascending=False, kind="stable"))
    return pd.concat(tables).rename_axis("detector").reset_index()
