"""Finding detectors' figures by name: in the user's runs, in the committed rows, or as others published them."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.metrics.registry import find_metric
from tab_ncl.benchmark.results.display import labels_called, one_label
from tab_ncl.benchmark.results.entries import credits
from tab_ncl.benchmark.results.key import (
    IMPORTED,
    WINDOW_SETTINGS,
    Row,
    changed_settings,
    code_parts,
    conflicts,
    perturbation_of,
)
from tab_ncl.benchmark.results.merging import is_board, series_versions
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.suites.registry import protocol_of, registered_suites, suite_of_rows
from tab_ncl.catalog.registry import installed_spec
from tab_ncl.catalog.tsb_ad import UNLIKE_PUBLISHED
from tab_ncl.errors import TabNclError, listing, suggest
from tab_ncl.names import matching

OWN = "your run"
COMMITTED = "committed"
PUBLISHED = "published"


def committed_results(suite: str) -> Results | None:
    """Return the project's own results on a suite, which are installed with it."""
    folder = Path(str(files("tab_ncl_leaderboards"))) / suite
    return Results.read([folder]) if suite in registered_suites() and is_board(folder) else None


def chosen_results(own: Results | None, suite: str | None, detectors: Sequence[str]) -> tuple[str, list[str]]:
    """Return the suite's name, and the detectors: those of `own`, best first, unless some are named."""
    if own is not None:
        if suite not in (None, own.suite_name):
            raise TabNclError(f"These results are of {own.suite_name}, not {suite}, and suites never mix.")
        return own.suite_name, list(detectors or Ranking.of(own).table().index)
    if suite is None:
        raise TabNclError("Give your results, or the --suite whose committed and published figures to compare.")
    if not detectors:
        raise TabNclError("Name the detectors to compare.")
    known = matching(suite, registered_suites())
    if not known:
        raise TabNclError(f"There is no suite called {suite!r}. {suggest(suite, registered_suites())}")
    return known[0], list(detectors)


@dataclass(frozen=True)
class Shared:
    """Some detectors' figures on the series that all of them were run on.

    Attributes:
        protocol: The suite's protocol.
        metric: What the figures are.
        figures: A column for each detector, numbered in the order asked for.
        untied: The same by the protocol's untied metric, if `metric` is its headline. Published figures have none.
        about: A row for each of those columns: its `detector`, its `source`, and `conditions` that are its own.
    """

    protocol: Protocol
    metric: Metric
    figures: pd.DataFrame
    untied: pd.DataFrame | None
    about: pd.DataFrame


class Pools:
    """Where a detector's name is looked for: the user's results, the committed rows, and the published figures."""

    def __init__(self, own: Results | None, suite_name: str) -> None:
        self.protocol = protocol_of(suite_name)
        suite = suite_of_rows(suite_name)
        self.published = suite.published if suite else None
        self.own = own
        self.suite_name = suite_name
        self._results: dict[str, Results | None] = {OWN: own}

    def results(self, pool: str) -> Results | None:
        if pool not in self._results:  # the committed rows are read only if a name is not among the user's
            self._results[pool] = self._committed()
        return self._results[pool]

    def _committed(self) -> Results | None:
        """Return the committed results, without any series of which the user has another version."""
        committed = committed_results(self.suite_name)
        if committed is None or self.own is None:
            return committed
        both = pd.concat([each.rows[each.rows["status"] == "ok"] for each in (self.own, committed)], ignore_index=True)
        counts = series_versions(both).groupby(both["series"]).nunique()
        differing = sorted(counts.index[counts > 1])
        if not differing:
            return committed
        warn(
            f"Your copy of {len(differing)} series differs from that of the committed rows, so the comparison is on "
            f"the rest. They are {listing(differing, most=20)}.",
            stacklevel=1,
        )
        rest = committed.rows[~committed.rows["series"].isin(differing)]
        return committed.only(rest) if len(rest) else None

    def _labels(self, pool: str, metric: Metric) -> list[str]:
        if pool != PUBLISHED:
            results = self.results(pool)
            return list(results.detectors) if results else []
        if self.published is None or self.published.by_series is None or metric.name != self.protocol.headline:
            return []
        return list(self.published.by_series)

    def find(self, name: str, metric: Metric) -> tuple[str, str]:
        """Return the first pool that has the detector, and its label. `committed:` and `published:` skip ahead."""
        searched = [OWN, COMMITTED, PUBLISHED]
        prefix, _, rest = name.partition(":")
        if prefix in (COMMITTED, PUBLISHED):
            searched = [prefix]
            name = rest
        for pool in searched:
            if labels_called(name, self._labels(pool, metric)):
                return pool, one_label(name, self._labels(pool, metric))
        advice = suggest(name, [label for pool in searched for label in self._labels(pool, metric)])
        raise TabNclError(f"There is no {metric.name} by series for {name!r}; `tsb-run` computes one. {advice}")

    def figures(self, pool: str, label: str, metric: str) -> pd.Series:
        """Return one detector's figure on each series. Published figures are NaN for any metric but the headline."""
        if pool == PUBLISHED:
            assert self.published is not None
            assert self.published.by_series is not None
            figures = self.published.by_series[label]
            return figures if metric == self.protocol.headline else figures * np.nan
        results = self.results(pool)
        assert results is not None
        return results.figures(results.metric(metric).name)[label]

    def source(self, pool: str, label: str) -> str:
        """Return a phrase on where a detector's figures come from."""
        if pool == PUBLISHED:
            assert self.published is not None
            return f"published, not rerun ({self.published.entries.loc[label, 'status']})"
        results = self.results(pool)
        assert results is not None
        row = results.detectors[label]
        source = "committed rows" if pool == COMMITTED else OWN
        if row["origin"] == IMPORTED and pool == OWN:
            return "imported scores"
        if row["method"] in UNLIKE_PUBLISHED:
            return f"{source} (TSB-AD's code does not give its published rows)"
        credit = credits(results).get(label)
        return f"{source} ({credit})" if credit else source

    def shared(self, detectors: Sequence[str], metric_name: str | None) -> Shared:
        """Return the detectors' figures on the series that all of them have. The default metric is the headline."""
        metric = find_metric(metric_name or self.protocol.headline, self.protocol)
        chosen = [self.find(name, metric) for name in detectors]
        if len(set(chosen)) < len(chosen):
            raise TabNclError("Name each detector once.")

        def side_by_side(name: str) -> pd.DataFrame:
            return pd.concat([self.figures(*each, name) for each in chosen], axis=1, ignore_index=True)

        figures = side_by_side(metric.name).dropna().sort_index()
        if figures.empty:
            raise TabNclError(f"No series has a {metric.name} for all of these detectors.")
        untied = None
        if self.protocol.untied and metric.name == self.protocol.headline:
            untied = side_by_side(self.protocol.untied).reindex(figures.index)
        about = pd.DataFrame({"detector": [label for _, label in chosen]})
        about["source"] = [self.source(*each) for each in chosen]
        about["conditions"] = self._conditions(chosen, figures.index)
        return Shared(self.protocol, metric, figures, untied, about)

    def _conditions(self, chosen: list[tuple[str, str]], series: pd.Index) -> list[str]:
        """Return for each detector how it was run differently from the others, and whether it failed or is stale."""
        of_rows = [(None if pool == PUBLISHED else self.results(pool), label) for pool, label in chosen]
        rows = [results.detectors[label] for results, label in of_rows if results]
        conditions = []
        for results, label in of_rows:
            words = []
            if results:
                words = _differences(results.detectors[label], rows)
                own = results.rows[(results.rows["detector"] == label) & (results.rows["status"] == "failed")]
                failed = len(set(own["series"]) & set(series.get_level_values("series")))
                if failed:
                    words.append(f"failed on {failed} series, which count as the worst figure")
                if label in results.stale:
                    words.append(f"stale, since {results.stale[label]}")
            conditions.append(", ".join(words))
        return conditions


def _window_settings(row: Row) -> dict[str, object]:
    """Return a backbone's window settings, with None for a default."""
    if not row["backbone"]:
        return {}
    changed = changed_settings(row)
    spec = installed_spec(row["method"])
    names = spec.settings if spec else changed
    return {name: changed.get(name) for name in WINDOW_SETTINGS if name in names}


def _differences(row: Row, rows: list[Row]) -> list[str]:
    """Return how a detector was run, in whatever respects one of the other `rows` was run differently."""
    others = [_window_settings(other) for other in rows]
    words = []
    for name, value in _window_settings(row).items():
        if any(other.get(name, value) != value for other in others):
            words.append(f"default {name}" if value is None else f"{name}={value}")
    versions = code_parts(row["code"]) | {"weights": row["weights"], "precision": row["precision"]}
    conflicting = {name for other in rows for name in conflicts(row, other)}
    words += [f"{name} {versions[name]}" for name in sorted(conflicting)]
    return words + [f"{flag} {value}" for flag, value in perturbation_of(row).items()]
