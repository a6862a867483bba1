"""The report's tables and figures as data, under headings that a reader can follow."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.report.pairs import UNIT, head_to_head
from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.provenance import separate_makes
from tab_ncl.benchmark.results.published import published_by_series, published_entries
from tab_ncl.benchmark.results.ranking import HEADLINE, averages_datasets, per_series, rankable, scored_rows, suite_mean
from tab_ncl.benchmark.results.rows import metric_names
from tab_ncl.benchmark.results.statistics import LEVEL, mean_ranks, paired
from tab_ncl.catalog.registry import detector_specs
from tab_ncl.catalog.tsb_ad import tsb_ad_specs

_LEADERS, _NCL = 4, "NCL"
_HEADINGS = {
    "detector": "Detector",
    UNTIED: "VUS-PR, ties broken",
    "seed_std": "Spread over seeds",
    "coverage": "Series scored",
    "failed": "Failed",
    "unscorable": "Unscorable",
    "flagged": "Suspect ties",
    "mean_rank": "Mean rank",
    "median_seconds": "Seconds a series",
    "untrained": "Gain if untrained",
    "p_holm": "p (Holm)",
    "against": "Against",
    "dataset": "Dataset",
    "series": "Series",
    "without": "Rival's VUS-PR",
    "with": "Own VUS-PR",
    "gain": "Gain",
    "wins": "Wins",
    "losses": "Losses",
    "ci_low": "95% from",
    "ci_high": "to",
    "p_value": "p",
    "seed": "Seed",
    "status": "Status",
    "error": "Cause",
    "source": "Source",
    "date": "As of",
}


def headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: _HEADINGS.get(name, name[0].upper() + name[1:]))


@dataclass
class Content:
    results: pd.DataFrame
    tables: dict[str, pd.DataFrame]

    def __post_init__(self) -> None:
        self.suite, self.board = self.results["suite"].iloc[0], self.tables["leaderboard"]
        self.by_series, self.by_dataset_first = per_series(self.results), averages_datasets(self.results)
        self.ranked = rankable(self.results)
        self.published = published_by_series(self.suite)
        self.rows = scored_rows(self.results).drop_duplicates("detector").set_index("detector")

    def summary(self) -> pd.DataFrame:
        """The leaders, ours and others', on the same series."""
        if self.ranked.empty:
            return pd.DataFrame()
        ours = suite_mean(self.ranked, self.by_dataset_first).nlargest(_LEADERS)
        imported = self.rows["origin"].reindex(ours.index) == "imported"
        table = ours.to_frame(HEADLINE).assign(
            status=np.where(imported, "imported scores", "run here"), date=date.today().year
        )
        theirs = None
        if self.published is not None and self.ranked.index.isin(self.published.index).all():
            theirs = self.published.loc[self.ranked.index].mean().to_frame(HEADLINE).join(published_entries(self.suite))
        elif self.suite == "tab" and len(datasets := list(self.ranked.index.unique("dataset"))):
            paper = (
                self.tables["published"]
                .set_index("detector")
                .reindex(columns=[f"published {name}" for name in datasets])
            )
            theirs = (
                paper.mean(axis=1, skipna=False)
                .to_frame(HEADLINE)
                .assign(status="the NCL paper, on these datasets whole", date=2026)
            )
        if theirs is not None:
            theirs = theirs.dropna().nlargest(_LEADERS, HEADLINE)
            table = pd.concat([table, theirs.assign(status="not rerun: " + theirs["status"])[table.columns]])
        return headed(table.sort_values(HEADLINE, ascending=False).rename_axis("detector").reset_index())

    def level_with_the_leader(self) -> tuple[str, dict[str, float]]:
        """The best detector with figures by series, and the p-value of each runner-up that it does not clearly beat."""
        figures = self.ranked
        if self.published is not None and figures.index.isin(self.published.index).all():
            figures = figures.join(self.published.add_suffix(" (published)")).dropna(axis=1)
        leader, *others = suite_mean(figures, self.by_dataset_first).nlargest(_LEADERS).index
        tests = {name: paired(figures[leader], figures[name], self.by_dataset_first)["p_value"] for name in others}
        return leader, {name: p_value for name, p_value in tests.items() if p_value >= LEVEL}

    def leaderboard(self) -> pd.DataFrame:
        counts = [name for name in ("failed", "unscorable", "flagged") if self.board[name].any()]
        return headed(
            self.board[["detector", HEADLINE, UNTIED, "seed_std", "coverage", *counts, "mean_rank", "median_seconds"]]
        )

    def by_dataset(self) -> pd.DataFrame:
        means = self.by_series.groupby("dataset").mean().T.reindex(self.board["detector"])
        return means.rename_axis("Detector").reset_index(allow_duplicates=True)

    def other_metrics(self) -> pd.DataFrame:
        return headed(self.board[["detector", *metric_names(self.suite)[1:-1]]])

    def gains(self) -> pd.DataFrame:
        return headed(self.tables.get("gains", pd.DataFrame()).drop(columns="gain_percent", errors="ignore"))

    def failures(self) -> pd.DataFrame:
        rows = separate_makes(self.results).query("status != 'ok'")
        return headed(rows[["detector", "series", "seed", "status", "error"]])

    def meanings(self) -> pd.DataFrame:
        known = {spec.name: spec.summary for spec in [*detector_specs(), *tsb_ad_specs().values()]}
        meanings = (
            self.rows["method"]
            .map(known)
            .fillna("your own")
            .mask(self.rows["origin"] == "imported", "scores made elsewhere")
        )
        return pd.DataFrame({"Detector": meanings.index, "What it is": meanings.to_numpy()})

    def ranks(self) -> dict[str, Any] | None:
        if min(self.ranked.shape) < 2:
            return None
        ranks, critical, friedman = mean_ranks(self.ranked)
        return {"names": list(ranks.index), "values": ranks.tolist(), "critical": critical, "friedman": friedman}

    def costs(self) -> dict[str, Any]:
        """Over the series that the ranked detectors share."""
        seconds = per_series(self.results, "seconds").reindex_like(self.ranked).median()
        means = suite_mean(self.ranked, self.by_dataset_first).sort_values(ascending=False)
        return {
            "names": list(means.index),
            "accuracy": _listed(means),
            "seconds": _listed(seconds[means.index].clip(lower=1e-4)),
        }

    def _over_backbones(self, adapters: Collection[str]) -> pd.DataFrame:
        """The gain over all series of each detector with one of these adapters, against its plain backbone."""
        gains = self.tables.get("gains", pd.DataFrame(columns=["dataset", "detector", "against"]))
        gains = gains[(gains["dataset"] == OVERALL) & gains["detector"].map(self.rows["adapter"]).isin(adapters)]
        return gains[gains["against"].map(self.rows["method"]) == gains["detector"].map(self.rows["backbone"])]

    def training_costs(self) -> pd.DataFrame:
        """Each trained adapter's gain over its plain backbone, and what the training took."""
        rows = scored_rows(self.results)
        # Older rows do not count their parameters, and their gains belong here all the same.
        gains = self._over_backbones({_NCL, *rows.loc[rows["trainable_parameters"].fillna(0) > 0, "adapter"]})
        means = rows.groupby("detector")[["trainable_parameters", "fit_seconds"]].mean().astype(float)
        table = gains.reindex(columns=["detector", "series", "gain"]).join(means, on="detector")
        counts = [None if np.isnan(count) else round(count) for count in table["trainable_parameters"]]
        table = table.assign(trainable_parameters=np.array(counts, object))
        return headed(
            table.rename(columns={"trainable_parameters": "trainable parameters", "fit_seconds": "seconds to fit"})
        )

    def figures_by_series(self) -> dict[str, Any]:
        ours = self.by_series[[name for name in self.board["detector"] if name in self.by_series]]
        ours = ours.reindex(
            pd.MultiIndex.from_frame(self.results[["dataset", "series"]].drop_duplicates())
        ).sort_index()
        theirs = (
            pd.DataFrame() if self.published is None else self.published.reindex(ours.index).dropna(axis=1, how="all")
        )
        theirs = theirs[theirs.mean().sort_values(ascending=False).index].add_suffix(" (published)")
        return {
            "datasets": list(ours.index.get_level_values("dataset")),
            "series": list(ours.index.get_level_values("series")),
            "ownCount": ours.shape[1],
            "detectors": [[name, _listed(column)] for frame in (ours, theirs) for name, column in frame.items()],
            "pairs": head_to_head(ours.join(theirs) if len(theirs) else ours, ours.shape[1], self.by_dataset_first),
            "unit": UNIT,
        }


def _listed(figures: pd.Series) -> list[float | None]:
    return [None if pd.isna(figure) else round(float(figure), 6) for figure in figures]
