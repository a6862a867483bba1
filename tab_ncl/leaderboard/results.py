"""The result rows: their columns, and reading, merging and writing them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import unguard, write_csv
from tab_ncl.metrics.protocols import TAB_METRICS, TSB_AD_METRICS, UNTIED

IDENTITY = ["suite", "dataset", "series", "detector", "seed"]
TIMINGS = ["fit_seconds", "score_seconds", "metric_seconds"]
_COUNTS = ["seed", "buffer", "span_start", "span_end", "suite_size"]
_PROVENANCE = ["configuration", "changed_settings", "checkpoint", "revision", "precision", "device", "data_digest"]
_TEXT = [*IDENTITY[:4], "status", "flag", "error", *_PROVENANCE, "metrics_by", "software"]


def metric_names(suite: str) -> list[str]:
    return [*(TAB_METRICS if suite == "tab" else TSB_AD_METRICS), UNTIED]


def _tidy(rows: pd.DataFrame, suite: str) -> pd.DataFrame:
    columns = [*IDENTITY, "status", *metric_names(suite), "flag", "error", *TIMINGS, *_COUNTS[1:], *_TEXT[7:]]
    rows = rows.reindex(columns=columns).astype(dict.fromkeys(_COUNTS, "Int64") | dict.fromkeys(_TEXT, object))
    rows[_TEXT] = rows[_TEXT].where(rows[_TEXT].notna(), "")
    rows = rows.round(dict.fromkeys(TIMINGS, 4) | dict.fromkeys(metric_names(suite), 12))
    return rows.sort_values(["detector", "dataset", "series", "seed"], kind="stable", ignore_index=True)


def from_rows(rows: Iterable[Mapping[str, Any]], suite: str) -> pd.DataFrame:
    return _tidy(pd.DataFrame(rows), suite)


def write_results(path: Path, results: pd.DataFrame) -> None:
    write_csv(path, results)


def _result_files(source: Path) -> list[Path]:
    """A results file, a run's folder, or a leaderboard's folder."""
    return [source] if source.is_file() else [*source.glob("results.csv"), *sorted(source.glob("results/*.csv"))]


def read_results(sources: Sequence[Path], beneath: Path | None = None) -> pd.DataFrame:
    """The rows of several runs or shards, each result once, over those that the folder `beneath` may hold."""
    for source in sources:
        if not _result_files(source):
            raise TabNclError(f"{source} holds no results.csv and no results folder.")
    rows = pd.concat([_read_file(path) for source in sources for path in _result_files(source)], ignore_index=True)
    if beneath and (earlier := _result_files(beneath)):
        kept = pd.concat(map(_read_file, earlier))
        rows = pd.concat([rows, kept[~kept.set_index(IDENTITY).index.isin(rows.set_index(IDENTITY).index)]])
    suites = sorted(rows["suite"].unique())
    if len(suites) != 1:
        raise TabNclError(f"One table takes the results of exactly one suite, but these hold {suites}.")
    rows = _tidy(rows, suites[0])
    scored = rows[rows["status"] == "ok"]
    if clashing := [name for name, count in scored.groupby("series")["data_digest"].nunique().items() if count > 1]:
        raise TabNclError(f"These results come from different versions of the series {clashing[0]}.")
    # Where a result is there twice, one that finished beats one that failed.
    rows = rows.sort_values(["status", *TIMINGS], ascending=False, kind="stable")
    return _tidy(rows.drop_duplicates([*IDENTITY, "configuration"]), suites[0])


def _read_file(path: Path) -> pd.DataFrame:
    try:
        rows = pd.read_csv(
            path,
            dtype=dict.fromkeys(_TEXT, object),
            keep_default_na=False,
            na_values=[""],
            float_precision="round_trip",
        )
    except (OSError, ValueError) as error:
        raise TabNclError(f"{path} cannot be read: {describe(error)}") from error
    if missing := [column for column in [*IDENTITY, "status", "VUS-PR"] if column not in rows]:
        raise TabNclError(f"{path} is not a results file: it has no column {missing[0]}.")
    rows = rows.dropna(how="all")
    for column in rows.columns.intersection(_TEXT):
        rows[column] = rows[column].map(unguard)
    return rows


def separate_configurations(results: pd.DataFrame) -> pd.DataFrame:
    """Rows that share a name but not their weights, precision or code get a name each."""
    mixed = results.groupby("detector")["configuration"].transform("nunique") > 1
    distinct = results["detector"] + "#" + results["configuration"].str[:6]
    return results.assign(detector=results["detector"].mask(mixed, distinct))
