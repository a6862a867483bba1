"""A set of result rows, and each detector's figure on each series."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.metrics.registry import find_metric, known_metrics
from tab_ncl.benchmark.results.key import Row, code_parts
from tab_ncl.benchmark.results.merging import read_results
from tab_ncl.benchmark.results.rows import metric_columns
from tab_ncl.benchmark.results.staleness import metric_stamps, stale_evaluations, why_stale
from tab_ncl.benchmark.suites.registry import protocol_of, suite_of_rows
from tab_ncl.errors import TabNclError

SERIES_INDEX = ["dataset", "series"]


class Results:
    """The rows of one suite.

    Args:
        rows: As `read_results` gives them.
        folders: Where they came from. A folder may also hold scores, timings, and records of who entered what.

    Attributes:
        rows: The rows. Those that share a name but not a configuration have a name each, as `NAME#digest`. The name
            that they are stored under is in the column `label`.
        suite: The suite, or None if it was a folder of someone's own files.
    """

    def __init__(self, rows: pd.DataFrame, folders: Sequence[Path] = ()) -> None:
        is_mixed = rows.groupby("detector")["configuration"].transform("nunique") > 1
        names = rows["detector"].mask(is_mixed, rows["detector"] + "#" + rows["configuration"].str[:6])
        self.metric_names = metric_columns(rows)
        self.rows = rows.assign(detector=names, label=rows["detector"])
        self.folders = [folder for folder in folders if folder.is_dir()]
        self.suite_name: str = rows["suite"].iloc[0]
        self.suite = suite_of_rows(self.suite_name)
        self.protocol = protocol_of(self.suite_name)
        self._figures: dict[str, pd.DataFrame] = {}

    @classmethod
    def read(cls, sources: Sequence[Path], more: Sequence[Row] = ()) -> "Results":
        return cls(read_results(sources, more), sources)

    def only(self, rows: pd.DataFrame) -> "Results":
        """Return the results with just those of its `rows`."""
        return Results(rows.assign(detector=rows["label"]).drop(columns="label"), self.folders)

    @cached_property
    def detectors(self) -> dict[str, Row]:
        """For each detector, by name: one of its rows, a finished one if there is any."""
        finished_first = self.rows.sort_values("status", key=lambda status: status != "ok", kind="stable")
        firsts = finished_first.drop_duplicates("detector").sort_values("detector")
        return {row["detector"]: row for row in firsts.to_dict("records")}

    @cached_property
    def series(self) -> pd.MultiIndex:
        """The dataset and name of each series that has a row, but for those whose labels allow no figure."""
        by_series = self.rows.groupby(SERIES_INDEX)["status"]
        is_scorable = by_series.agg(lambda status: (status == "ok").any() or (status != "unscorable").all())
        return is_scorable.index[is_scorable.to_numpy(bool)]

    def metric(self, name: str) -> Metric:
        """Return the metric of that name, or raise an error if these rows lack it."""
        metric = find_metric(name, self.protocol)
        if metric.name not in self.metric_names:
            raise TabNclError(f"These results have no {metric.name}; add it with `tsb-run --metric {metric.name}`.")
        return metric

    def row_figures(self, name: str) -> pd.Series:
        """Return each row's figure. A failure counts as the worst figure, so that failing never pays."""
        rows = self.rows
        figures = rows[name].where(rows["status"] == "ok")
        metric = known_metrics(self.protocol).get(name)
        stamps = metric_stamps(rows, name)
        if stamps.nunique() > 1:  # two versions of a metric are two metrics
            figures = figures.where(stamps == metric.stamp) if metric else figures * np.nan
        has_failed = rows["status"].isin(["failed", "unscorable"])
        if metric is None or not has_failed.any():
            return figures
        if metric.limits:
            lowest, highest = metric.limits
            return figures.mask(has_failed, lowest if metric.higher_is_better else highest)
        oriented = metric.sign * figures
        worst = oriented.groupby(rows["series"]).transform("min").fillna(oriented.min())
        return figures.mask(has_failed, metric.sign * worst)

    def figures(self, name: str) -> pd.DataFrame:
        """Return a row for each series and a column for each detector, with seeds averaged. NaN is "not run"."""
        if name not in self._figures:
            self._figures[name] = self.by_series(self.row_figures(name))
        return self._figures[name]

    def by_series(self, values: pd.Series) -> pd.DataFrame:
        """Return a value of each row as a table like that of `figures`. A seed without one leaves a gap."""
        groups = values.groupby([self.rows[name] for name in (*SERIES_INDEX, "detector")])
        means = groups.mean().where(groups.count() == groups.size())
        return means.unstack().reindex(index=self.series, columns=list(self.detectors))

    @cached_property
    def stale(self) -> dict[str, str]:
        """For each detector whose rows the installed code, weights or metrics would not give: why not."""
        reasons = stale_evaluations(self.rows, known_metrics(self.protocol))
        found = reasons[reasons != ""].groupby(self.rows["detector"]).first().to_dict()
        for row in self.rows.drop_duplicates(["detector", "sources"]).to_dict("records"):
            reason = why_stale(row)
            if reason:
                found[row["detector"]] = reason
        return found

    @cached_property
    def superseded(self) -> dict[str, str]:
        """Those stale detectors that stand beside another version of their code, weights or defaults.

        They are neither ranked nor paired. A table of one version throughout is as good as it ever was.
        """
        parts = {name: _versioned_parts(row) for name, row in self.detectors.items()}
        versions = defaultdict(set)
        for own in parts.values():
            for part, version in own.items():
                versions[part].add(version)
        mixed = {part for part, found in versions.items() if len(found) > 1}
        reasons = {name: why_stale(row) for name, row in self.detectors.items() if mixed & parts[name].keys()}
        return {name: reason for name, reason in reasons.items() if reason}


def _versioned_parts(row: Row) -> dict[str, str]:
    """Return the version of each thing that a row's scores depend on: its code, its settings and its weights."""
    parts = code_parts(row["code"]) | {f"settings of {row['label']}": row["settings_digest"]}
    if row["checkpoint"]:
        parts[f"weights of {row['checkpoint']}"] = row["weights"]
    return parts
