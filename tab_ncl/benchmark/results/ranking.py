"""The leaderboard. Figures that stand in one ranked column are over the same series, by the same metric.

So a ranked detector has been run on every series of the board, with each of its seeds. Any other stands apart, beside
the leader's figure on its own series.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.results.results import SERIES_INDEX, Results

UNRANKED_COLUMNS = ["unranked", "own_metric", "own_series", "own_figure", "leader_figure"]


@dataclass(frozen=True)
class Ranking:
    """The detectors of some `results`, ordered by `metric` over the given `series`."""

    results: Results
    metric: Metric
    series: pd.MultiIndex

    @classmethod
    def of(cls, results: Results, rank_by: str | None = None, dataset: str | None = None) -> "Ranking":
        """Rank on all series, or on one dataset's. The default metric is the protocol's, if any detector has it."""
        series = results.series
        if dataset is not None:
            series = series[series.get_level_values("dataset") == dataset]
        ranking = cls(results, results.metric(rank_by or results.protocol.ranked_by), series)
        if rank_by is None and not ranking.ranked:
            return cls(results, results.metric(results.protocol.headline), series)
        return ranking

    def figures(self, metric: str) -> pd.DataFrame:
        return self.results.figures(metric).loc[self.series]

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """For each detector that cannot be ranked: why not."""
        results = self.results
        count = len(self.series)
        rows = results.rows[pd.MultiIndex.from_frame(results.rows[SERIES_INDEX]).isin(self.series)]
        current = rows[rows["status"] != "stale"]
        series_run = current.groupby("detector")["series"].nunique()
        seeds = rows.groupby("detector")["seed"].nunique()
        rows_run = current.groupby("detector").size()
        with_figure = self.figures(self.metric.name).count()
        obstacles = {}
        for name, row in results.detectors.items():
            if row["perturbation"]:
                obstacles[name] = "its series were made harder"
            elif name in results.superseded:
                obstacles[name] = "it is stale"
            elif series_run.get(name, 0) < count or not count:
                obstacles[name] = f"it has {series_run.get(name, 0)} of the {count} series"
            elif rows_run[name] < seeds[name] * count:
                obstacles[name] = "some series lack some of its seeds"
            elif with_figure[name] < count:
                obstacles[name] = f"it lacks {self.metric.name} on {count - with_figure[name]} series"
        return obstacles

    @cached_property
    def ranked(self) -> list[str]:
        """The detectors that have a rank, best first."""
        names = [name for name in self.results.detectors if name not in self.obstacles]
        means = self.results.protocol.mean(self.figures(self.metric.name)[names])
        return list((self.metric.sign * means).sort_values(ascending=False, kind="stable").index)

    def means(self, metric: str) -> pd.Series:
        """Return each ranked detector's mean, unless it lacks that metric on some series."""
        return self.results.protocol.mean(self.figures(metric)[self.ranked])

    def table(self) -> pd.DataFrame:
        """Return a row for each detector, ranked ones first, with its rank and the protocol's main figures."""
        protocol = self.results.protocol
        oriented = self.metric.sign * self.figures(self.metric.name)[self.ranked]
        apart = self._unranked()
        table = pd.DataFrame(index=pd.Index([*self.ranked, *apart.index], name="detector", dtype=object))
        table["rank"] = protocol.mean(oriented).round(12).rank(ascending=False, method="min").astype("Int64")
        for name in self.main_metrics:
            table[name] = self.means(name)
        table["seed_std"] = self._spread_over_seeds()
        table["mean_rank"] = oriented.rank(axis=1, ascending=False).mean()
        return table.join(apart)

    @property
    def main_metrics(self) -> list[str]:
        """The headline, the protocol's ranking metric and this ranking's own, each once."""
        protocol = self.results.protocol
        return list(dict.fromkeys([protocol.headline, protocol.ranked_by, self.metric.name]))

    def _spread_over_seeds(self) -> pd.Series:
        """Return the sample deviation over seeds of each ranked detector's headline figure."""
        results = self.results
        rows = results.rows.assign(figure=results.row_figures(results.protocol.headline))
        rows = rows[rows["detector"].isin(self.ranked)]
        if rows.empty:
            return pd.Series(dtype=float)
        by_seed = rows.pivot(index=SERIES_INDEX, columns=["detector", "seed"], values="figure").reindex(self.series)
        return results.protocol.mean(by_seed).groupby(level="detector").std()

    def _unranked(self) -> pd.DataFrame:
        """Return each unranked detector's figure on its own series, beside the leader's on the same series."""
        protocol = self.results.protocol
        lines = {}
        for name, obstacle in self.obstacles.items():
            metric = self.metric.name
            if self.figures(metric)[name].count() < self.figures(protocol.headline)[name].count():
                metric = protocol.headline
            own = self.figures(metric).dropna(subset=name)
            means = protocol.mean(own)
            leader_figure = means[self.ranked[0]] if self.ranked else np.nan
            lines[name] = [obstacle, metric, len(own), means[name], leader_figure]
        table = pd.DataFrame.from_dict(lines, orient="index", columns=UNRANKED_COLUMNS)
        table = table.astype({"own_series": "Int64", "own_figure": float, "leader_figure": float})
        return table.sort_values("own_series", ascending=False, kind="stable")


def dataset_means(results: Results, metric: str) -> pd.DataFrame:
    """Return a row for each detector and a column for each dataset. Only a detector with all its series has a mean."""
    figures = results.figures(metric)
    is_whole = figures.notna().groupby("dataset").all()
    means = figures.groupby("dataset").mean().where(is_whole).T
    apart = [name for name, row in results.detectors.items() if row["perturbation"] or name in results.superseded]
    return means.mask(pd.Series(means.index.isin(apart), means.index), axis=0)


def by_dataset(results: Results, rank_by: str | None = None) -> pd.DataFrame:
    """Return a row for each dataset and each detector that was run on it, ranked within the dataset."""
    tables = []
    for dataset in results.series.unique("dataset"):
        ranking = Ranking.of(results, rank_by, dataset)
        table = ranking.table().reset_index()
        table.insert(1, "dataset", dataset)
        table.insert(2, "series", len(ranking.series))
        table.insert(4, "ranked_by", ranking.metric.name)
        tables.append(table[table["own_series"].fillna(1) > 0])
    return pd.concat(tables, ignore_index=True)
