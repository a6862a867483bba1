"""The result rows: their columns, and reading, merging and writing them."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import pandas as pd

from tab_ncl.catalog.registry import detector_specs
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import unguard, write_csv
from tab_ncl.metrics.protocols import TAB_METRICS, TSB_AD_METRICS, UNTIED
from tab_ncl.names import plain
from tab_ncl.suites.registry import protocol_of

IDENTITY = ["suite", "dataset", "series", "detector", "seed"]
TIMINGS = ["fit_seconds", "score_seconds", "metric_seconds"]
_SPAN = ["buffer", "span_start", "span_end", "suite_size"]
_PROVENANCE = ["configuration", "changed_settings", "checkpoint", "revision", "precision", "device", "data_digest"]
_FAMILY = ["method", "backbone", "adapter", "rivals"]
_ORIGIN = ["origin", "address", "source_digest"]
_COUNTS = ["seed", *_SPAN, "train_rows", "trainable_parameters"]
_TEXT = [*IDENTITY[:4], "status", "flag", "error", *_PROVENANCE, "metrics_by", "software", *_FAMILY, *_ORIGIN]
RIVAL_SEPARATOR = ";"


def metric_names(suite: str) -> list[str]:
    return [*protocol_of(suite).metrics, UNTIED]


def family_fields(spec: DetectorSpec) -> dict[str, str]:
    """What a row says about its detector, so that nothing has to be read out of its label."""
    backbone = spec.backbone.name if spec.backbone else ""
    return dict(zip(_FAMILY, (spec.name, backbone, spec.adapter, RIVAL_SEPARATOR.join(spec.rivals)), strict=True))


def _with_families(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of the first release have no such fields. Their labels are a name, then any settings in brackets."""
    if (old := rows["method"] == "").any():
        known = {spec.name: family_fields(spec) for spec in detector_specs()}
        names = rows.loc[old, "detector"].str.partition("[")[0]
        for field in _FAMILY:
            rows.loc[old, field] = [known.get(name, {"method": name}).get(field, "") for name in names]
    return rows


def _tidy(rows: pd.DataFrame, suite: str) -> pd.DataFrame:
    columns = [*IDENTITY, "status", *metric_names(suite), "flag", "error", *TIMINGS, *_SPAN, *_TEXT[7:], *_COUNTS[-2:]]
    kinds = dict.fromkeys(_COUNTS, "Int64") | dict.fromkeys(_TEXT, object) | dict.fromkeys(TIMINGS, float)
    rows = rows.reindex(columns=columns).astype(kinds)
    rows[_TEXT] = rows[_TEXT].where(rows[_TEXT].notna(), "")
    rows = _with_families(rows)
    rows = rows.round(dict.fromkeys(TIMINGS, 4) | dict.fromkeys(metric_names(suite), 12))
    return rows.sort_values(["detector", "dataset", "series", "seed"], kind="stable", ignore_index=True)


def from_rows(rows: Iterable[Mapping[str, Any]], suite: str) -> pd.DataFrame:
    return _tidy(pd.DataFrame(rows), suite)


def write_results(path: Path, results: pd.DataFrame) -> None:
    write_csv(path, results)


def _result_files(source: Path) -> list[Path]:
    """A results file, a run's folder, or a leaderboard's folder."""
    return [source] if source.is_file() else [*source.glob("results.csv"), *sorted(source.glob("results/*.csv"))]


def read_results(
    sources: Sequence[Path], beneath: Path | None = None, more: Sequence[Mapping[str, Any]] = ()
) -> pd.DataFrame:
    """The rows of several runs or shards and `more`, each result once, over those that `beneath` may hold."""
    for source in sources:
        if not _result_files(source):
            raise TabNclError(f"{source} holds no results.csv and no results folder.")
    tables = [_read_file(path) for source in sources for path in _result_files(source)]
    tables += [from_rows(more, more[0]["suite"])] if more else []
    with catch_warnings(action="ignore", category=FutureWarning):  # about columns that one table leaves empty
        rows = pd.concat(tables, ignore_index=True)
        if beneath and (earlier := _result_files(beneath)):
            kept = pd.concat(map(_read_file, earlier))
            kept = kept[~kept.set_index(IDENTITY).index.isin(rows.set_index(IDENTITY).index)]
            rows = pd.concat([rows, kept], ignore_index=True)
    suites = sorted(rows["suite"].unique())
    if len(suites) != 1:
        raise TabNclError(f"One table takes the results of exactly one suite, but these hold {suites}.")
    rows = _tidy(rows, suites[0])
    scored = rows[rows["status"] == "ok"]
    if clashing := [name for name, count in scored.groupby("series")["data_digest"].nunique().items() if count > 1]:
        raise TabNclError(f"These results come from different versions of the series {clashing[0]}.")
    # Where a result is there twice, one that finished beats one that failed.
    rows = rows.sort_values(["status", UNTIED, *TIMINGS], ascending=False, kind="stable")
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
        with path.open(encoding="utf-8-sig", newline="") as file:
            widths = [len(cells) for cells in csv.reader(file) if cells]
    except (OSError, ValueError, csv.Error) as error:
        raise TabNclError(f"{path} cannot be read: {describe(error)}") from error
    if missing := [column for column in [*IDENTITY, "status", "VUS-PR"] if column not in rows]:
        raise TabNclError(f"{path} is not a results file: it has no column {missing[0]}.")
    if short := [number for number, width in enumerate(widths) if width != widths[0]]:
        raise TabNclError(f"{path} is damaged: its row {short[0]} has {widths[short[0]]} of {widths[0]} fields.")
    rows = rows.dropna(how="all")
    _require_sound(rows, path)
    for column in rows.columns.intersection(_TEXT):
        rows[column] = rows[column].map(unguard)
    return rows


def _require_sound(rows: pd.DataFrame, path: Path) -> None:
    wrong = {name: rows[name].isna() for name in IDENTITY}
    wrong["status"] = ~rows["status"].isin(["ok", "failed", "unscorable"])
    for name in rows.columns.intersection([*_COUNTS, *TIMINGS, *TAB_METRICS, *TSB_AD_METRICS, UNTIED]):
        numbers = pd.to_numeric(rows[name], errors="coerce")
        fits = (
            numbers % 1 == 0 if name in _COUNTS else numbers.notna() if name in TIMINGS else numbers.between(0, 1.001)
        )
        wrong[name] = ~fits & (rows[name].notna() | (name == "seed") | ((rows["status"] == "ok") & (name == "VUS-PR")))
    for name, cells in wrong.items():
        if cells.any():
            row = cells.idxmax()
            raise TabNclError(f"{path} is damaged: in its row {row + 1}, {name} is {rows.loc[row, name]!r}.")


def find_labels(name: str, labels: Iterable[str]) -> list[str]:
    """The labels of the detector `name` with any settings, and in any version."""
    return [label for label in labels if plain(name) in map(plain, (label.partition("[")[0], label.partition("#")[0]))]


def separate_configurations(results: pd.DataFrame) -> pd.DataFrame:
    """Rows that share a name but not their weights, precision or code get a name each."""
    mixed = results.groupby("detector")["configuration"].transform("nunique") > 1
    distinct = results["detector"] + "#" + results["configuration"].str[:6]
    return results.assign(detector=results["detector"].mask(mixed, distinct))
