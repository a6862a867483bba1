"""The report's tables and figures as data, under headings that a reader can follow."""

from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.registry import known_metrics
from tab_ncl.benchmark.results.costs import costs_of
from tab_ncl.benchmark.results.entries import credits, entries_table
from tab_ncl.benchmark.results.gains import OVERALL, gains
from tab_ncl.benchmark.results.key import IMPORTED
from tab_ncl.benchmark.results.ranking import Ranking, dataset_means
from tab_ncl.benchmark.results.statistics import in_words, mean_ranks, paired
from tab_ncl.benchmark.results.tables import leaderboard, published_table, ranked_part, unranked_part
from tab_ncl.catalog.registry import installed_spec

_LEADERS = 4  # of ours, and of the published entries, that the report opens with
_SHORTEST_TIME = 1e-4  # seconds; a logarithmic axis has no place for 0
_PUBLISHED = " (published)"
_HEADINGS = {
    "seed_std": "Spread over seeds",
    "coverage": "Series scored",
    "flagged": "Suspect ties",
    "median_seconds": "Seconds a series",
    "warm_up_seconds": "Seconds to warm up",
    "own_metric": "Metric",
    "own_series": "Its series",
    "own_figure": "Its figure",
    "leader_figure": "The leader's there",
    "unranked": "Why it has no rank",
    "untrained": "Gain if untrained",
    "without": "Rival's figure",
    "with": "Own figure",
    "ci_low": "95% from",
    "ci_high": "to",
    "p": "p, these series",
    "p_holm": "p (Holm, this table)",
    "p_datasets": "p, new datasets",
    "fit_seconds": "Seconds to fit",
    "error": "Cause",
    "date": "As of",
}


class Content:
    """All that the report says about a ranking and its results."""

    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking
        self.results = ranking.results
        self.protocol = self.results.protocol
        self.headline = self.results.metric(self.protocol.headline)
        self.board = leaderboard(ranking)
        self.all_gains = gains(self.results)
        self.costs = costs_of(self.results, ranking.ranked)
        published = self.results.suite.published if self.results.suite else None
        self.published = published
        self.published_figures = pd.DataFrame(index=self.results.series)
        if published is not None and published.by_series is not None:
            self.published_figures = published.by_series.reindex(self.results.series).dropna(axis=1, how="all")

    def headed(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table under headings for readers. A metric keeps its own name."""

        def heading(name: str) -> str:
            if name in self.results.metric_names:
                return name
            return _HEADINGS.get(name, name[0].upper() + name[1:].replace("_", " "))

        return table.rename(columns=heading)

    def _published_leaders(self) -> pd.Series:
        """Return the means of the best published entries that have a figure on every series."""
        means = self.protocol.mean(self.published_figures).dropna().astype(float)
        return means[(self.headline.sign * means).nlargest(_LEADERS).index]

    def summary(self) -> pd.DataFrame:
        """Return the leaders, ours and others', on the same series, in the order of the metric that all have."""
        table = self.board.set_index("detector").loc[self.ranking.ranked[:_LEADERS], self.ranking.main_metrics]
        table["status"] = credits(self.results).reindex(table.index).fillna("run here")
        theirs = self._published_leaders()
        if self.published is not None and len(theirs):
            entries = self.published.entries.loc[theirs.index]
            status = "not rerun: " + entries["status"] + ", " + entries["date"].astype(str)
            table = pd.concat([table, pd.DataFrame({self.headline.name: theirs, "status": status})])
            table = table.sort_values(self.headline.name, ascending=not self.headline.higher_is_better, kind="stable")
        return self.headed(table.rename_axis("detector").reset_index())

    def leads(self) -> list[str]:
        """Return a sentence on the leader's lead over each runner-up, and over the best published entry."""
        leader, *runners_up = self.ranking.ranked[:_LEADERS]
        metric = self.ranking.metric
        rivals = [(name, metric, self.results.figures(metric.name)[name]) for name in runners_up]
        for name in self._published_leaders().index[:1]:
            rivals.append((name + _PUBLISHED, self.headline, self.published_figures[name]))
        sentences = []
        for name, metric, theirs in rivals:
            ours = self.results.figures(metric.name)[leader]
            test = paired(ours, theirs, self.protocol.averages_datasets, metric.sign)
            sentences.append(f"{leader} against {name}, in {metric.name}: {in_words(test, metric)}.")
        return sentences

    def ranked(self) -> pd.DataFrame:
        table = ranked_part(self.board, self.ranking)
        # The first column stays in view while the table scrolls, so it holds the name.
        table = table[["detector", *table.columns.drop("detector")]]
        return self.headed(table.assign(mean_rank=self.board["mean_rank"]))

    def unranked(self) -> pd.DataFrame:
        return self.headed(unranked_part(self.board))

    def entries(self) -> pd.DataFrame:
        return self.headed(entries_table(self.results))

    def by_dataset(self) -> pd.DataFrame:
        means = dataset_means(self.results, self.headline.name).reindex(self.board["detector"])
        return means.rename_axis("Detector").reset_index(allow_duplicates=True)

    def shade(self, figure: float) -> float:
        """Return from 0 to 1 how good a figure of the headline metric is, or 0 if the metric has no limits."""
        if not self.headline.limits:
            return 0
        low, high = self.headline.limits
        share = (figure - low) / (high - low)
        return share if self.headline.higher_is_better else 1 - share

    def other_metrics(self) -> pd.DataFrame:
        names = [name for name in self.results.metric_names if name not in self.ranking.main_metrics]
        table = pd.DataFrame({name: self.ranking.means(name) for name in names}, index=self.ranking.ranked)
        return table.rename_axis("Detector").reset_index()

    def gains(self) -> pd.DataFrame:
        left_out = ["metric", "gain_percent", "datasets", "ci_low_datasets", "ci_high_datasets"]
        return self.headed(self.all_gains.drop(columns=left_out))

    def failures(self) -> pd.DataFrame:
        rows = self.results.rows.query("status != 'ok'")
        return self.headed(rows[["detector", "series", "seed", "status", "error"]])

    def published_by_others(self) -> pd.DataFrame:
        table = published_table(self.results)
        return pd.DataFrame() if table is None else self.headed(table)

    def metric_meanings(self) -> dict[str, str]:
        known = known_metrics(self.protocol)
        return {name: known[name].summary for name in self.results.metric_names if name in known}

    def meanings(self) -> pd.DataFrame:
        """Return a table that says what each detector is."""
        meanings = {}
        for name, row in self.results.detectors.items():
            spec = installed_spec(row["method"])
            if row["origin"] == IMPORTED:
                meanings[name] = "scores made elsewhere"
            elif spec:
                meanings[name] = spec.summary
            else:
                meanings[name] = "not part of tab-ncl"
        return pd.DataFrame(meanings.items(), columns=["Detector", "What it is"])

    def ranks(self) -> dict[str, Any] | None:
        """Return the data of the critical-difference diagram, or None with under two detectors or series."""
        metric = self.ranking.metric
        figures = self.results.figures(metric.name)[self.ranking.ranked]
        if min(figures.shape) < 2:
            return None
        ranks, critical, friedman = mean_ranks(figures, metric.sign)
        return {"names": list(ranks.index), "values": ranks.tolist(), "critical": critical, "friedman": friedman}

    def accuracy_and_time(self) -> dict[str, Any]:
        """Return the data of the figure that sets each ranked detector's mean against its time."""
        names = self.ranking.ranked
        seconds = self.costs.seconds["median_seconds"].reindex(names).clip(lower=_SHORTEST_TIME)
        return {
            "names": names,
            "metric": self.ranking.metric.name,
            "accuracy": _listed(self.ranking.means(self.ranking.metric.name)),
            "seconds": _listed(seconds),
        }

    def training_costs(self) -> pd.DataFrame:
        """Return each ranked, trained adapter's gain over its plain backbone, and what it costs."""
        detectors = self.results.detectors
        parameters = self.results.rows.groupby("detector")["trainable_parameters"].mean().astype(float)
        # The earliest rows of NCL do not count their parameters.
        trained = {"NCL", *(detectors[name]["adapter"] for name in parameters.index[parameters > 0])}
        lines = []
        for line in self.all_gains[self.all_gains["dataset"] == OVERALL].itertuples():
            row = detectors[line.detector]
            if row["adapter"] in trained and detectors[line.against]["method"] == row["backbone"]:
                count = parameters[line.detector]
                seconds = self.costs.seconds["median_seconds"].get(line.detector, np.nan)
                lines.append(
                    [line.detector, line.series, line.gain, None if np.isnan(count) else round(count), seconds]
                )
        columns = ["detector", "series", "gain", "trainable_parameters", "median_seconds"]
        return self.headed(pd.DataFrame(lines, columns=columns, dtype=object))

    def figures_by_series(self) -> dict[str, Any]:
        """Return every detector's headline figure on every series, from which the page computes its own tests."""
        ours = self.results.figures(self.headline.name)[self.board["detector"]]
        best_first = (self.headline.sign * self.published_figures.mean()).sort_values(ascending=False).index
        theirs = self.published_figures[best_first].add_suffix(_PUBLISHED)
        return {
            "metric": {"name": self.headline.name, "sign": self.headline.sign, "limits": self.headline.limits},
            "averagesDatasets": self.protocol.averages_datasets,
            "datasets": list(ours.index.get_level_values("dataset")),
            "series": list(ours.index.get_level_values("series")),
            "ownCount": ours.shape[1],
            "detectors": [[name, _listed(column)] for frame in (ours, theirs) for name, column in frame.items()],
        }


def _listed(figures: pd.Series) -> list[float | None]:
    """Return the figures as a list for JSON, which has no NaN."""
    return [None if pd.isna(figure) else round(float(figure), 9) for figure in figures]
