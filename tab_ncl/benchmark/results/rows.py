"""The result rows: their columns, and reading, merging and writing them."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import pandas as pd

from tab_ncl.benchmark.metrics.protocols import TAB_METRICS, TSB_AD_METRICS, UNTIED
from tab_ncl.benchmark.results.provenance import IMPORTED, MAKE, completed
from tab_ncl.benchmark.suites.registry import protocol_of
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import unguard, write_csv
from tab_ncl.reading.formats import decoded

IDENTITY = ["suite", "dataset", "series", "detector", "seed"]
TIMINGS = ["fit_seconds", "score_seconds", "metric_seconds", "warm_up_seconds"]
_SPAN = ["buffer", "span_start", "span_end", "suite_size"]
_PROVENANCE = ["configuration", "changed_settings", "checkpoint", "revision", "precision", "device", "data_digest"]
_FAMILY = ["method", "backbone", "adapter", "rivals"]
_ORIGIN = ["origin", "address", "source_digest", "code"]
_COUNTS = ["seed", *_SPAN, "train_rows", "trainable_parameters"]
_NUMBERS = [*_COUNTS, *TIMINGS, *TAB_METRICS, *TSB_AD_METRICS, UNTIED]
_TEXT = [*IDENTITY[:4], "status", "flag", "error", *_PROVENANCE, "metrics_by", "software", *_FAMILY, *_ORIGIN]


def metric_names(suite: str) -> list[str]:
    return [*protocol_of(suite).metrics, UNTIED]


def _tidy(rows: pd.DataFrame, suite: str) -> pd.DataFrame:
    columns = [*IDENTITY, "status", *metric_names(suite), "flag", "error", *TIMINGS, *_SPAN, *_TEXT[7:], *_COUNTS[-2:]]
    kinds = dict.fromkeys(_COUNTS, "Int64") | dict.fromkeys(_TEXT, object) | dict.fromkeys(TIMINGS, float)
    rows = rows.reindex(columns=columns).astype(kinds)
    rows[_TEXT] = rows[_TEXT].where(rows[_TEXT].notna(), "")
    rows = completed(rows)
    rows = rows.round(dict.fromkeys(TIMINGS, 4) | dict.fromkeys(metric_names(suite), 12))
    return rows.sort_values(["detector", "dataset", "series", "seed"], kind="stable", ignore_index=True)


def from_rows(rows: Iterable[Mapping[str, Any]], suite: str) -> pd.DataFrame:
    return _tidy(pd.DataFrame(rows), suite)


def write_results(path: Path, results: pd.DataFrame) -> None:
    write_csv(path, results)


def _result_files(source: Path) -> list[Path]:
    """A results file, a run's folder, or a leaderboard's folder."""
    return [source] if source.is_file() else [*source.glob("results.csv"), *sorted(source.glob("results/*.csv"))]


def read_results(sources: Sequence[Path], more: Sequence[Mapping[str, Any]] = ()) -> pd.DataFrame:
    """The rows of several runs or shards and `more`, each result once."""
    for source in sources:
        if not _result_files(source):
            raise TabNclError(f"{source} holds no results.csv and no results folder.")
    tables = [_read_file(path) for source in sources for path in _result_files(source)]
    return _joined(tables + ([from_rows(more, more[0]["suite"])] if more else []))


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    with catch_warnings(action="ignore", category=FutureWarning):  # about columns that one table leaves empty
        rows = pd.concat(tables, ignore_index=True)
    suites = sorted(rows["suite"].unique())
    if not suites:
        raise TabNclError("These results have a header, but no rows.")
    if len(suites) > 1:
        raise TabNclError(f"One table takes the results of exactly one suite, but these hold {suites}.")
    rows = _tidy(rows, suites[0])
    scored = rows[rows["status"] == "ok"]
    if clashing := [name for name, count in scored.groupby("series")["data_digest"].nunique().items() if count > 1]:
        raise TabNclError(f"These results come from different versions of the series {clashing[0]}.")
    imported = scored[scored["origin"] == IMPORTED].drop_duplicates([*IDENTITY, "VUS-PR"])
    for name, series in imported.loc[imported.duplicated(IDENTITY), ["detector", "series"]][:1].to_numpy():
        raise TabNclError(f"Two imports called {name} have different scores for {series}; give one another --name.")
    # Where a result is there twice, one that finished beats one that failed. Which figure is higher plays no part.
    rows = rows.assign(full=rows[UNTIED].notna()).sort_values(["status", "full", *TIMINGS], ascending=False)
    return _tidy(rows.drop_duplicates([*IDENTITY, *MAKE]), suites[0])


def laid_over(new: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """The folder's rows, with `new` in place of those of one detector, series and seed. A failure replaces none."""
    if not _result_files(folder):
        return new
    old = read_results([folder])
    new_keys, old_keys = (pd.MultiIndex.from_frame(rows[IDENTITY]) for rows in (new, old))
    new = new[(new["status"] != "failed") | ~new_keys.isin(old_keys[old["status"] == "ok"])]
    kept = old[~old_keys.isin(pd.MultiIndex.from_frame(new[IDENTITY]))]
    for name, rows in new.groupby("detector"):
        if set(old.loc[old["detector"] == name, "origin"]) - set(rows["origin"]):
            raise TabNclError(
                f"In {folder}, imported and computed rows would share the name {name}; rename the import."
            )
        if len(staying := kept[kept["detector"] == name]):
            for field in (field for field in MAKE if set(rows[field]) - set(staying[field])):
                theirs, ours = staying[field].iloc[0], min(set(rows[field]) - set(staying[field]))
                again = f"Run these with --precision {theirs}, or run" if field == "precision" else "Run"
                raise TabNclError(
                    f"{folder} would keep {len(staying):,} rows of {name} whose {field} is {theirs!r}, beside new ones "
                    f"with {ours!r}. {again} all of its series and seeds, or give another --out."
                )
    return _joined([new, kept])


def _read_file(path: Path) -> pd.DataFrame:
    """It may have been through a spreadsheet, but unlike a user's series it must have every row whole."""
    try:
        heading = (text := decoded(path.read_bytes(), None, str(path))).partition("\n")[0]
        delimiter = max(",;\t", key=heading.count)
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=", " in heading)
        names, *body = [cells for cells in lines if "".join(cells).strip()] or [[]]
    except (OSError, csv.Error) as error:
        raise TabNclError(f"{path} cannot be read: {describe(error)}") from error
    known = {name.lower(): name for name in (*_TEXT, *_NUMBERS)}
    names = [known.get(name.strip().lower(), name) for name in names]
    if missing := [column for column in [*IDENTITY, "status", "VUS-PR"] if names.count(column) != 1]:
        raise TabNclError(f"{path} is not a results file: its first line must name the column {missing[0]} once.")
    for number, cells in enumerate(body, 1):
        if len(cells) != len(names):
            raise TabNclError(f"{path} is damaged: its row {number} has {len(cells)} of {len(names)} fields.")
    cells = pd.DataFrame(body, columns=names, dtype=object)
    return pd.DataFrame({name: _typed(cells, name, path) for name in names})


def _typed(cells: pd.DataFrame, name: str, path: Path) -> pd.Series:
    given = (column := cells[name]) != ""
    if name in _NUMBERS:
        column = column.str.replace(",", ".") if name not in _COUNTS else column
        column = column.where(pd.to_numeric(column, errors="coerce").notna()).astype(float)  # which reads them exactly
        fits = column % 1 == 0 if name in _COUNTS else column.notna() if name in TIMINGS else column.between(0, 1.001)
        fits |= ~(given | (name == "seed") | ((cells["status"] == "ok") & (name == "VUS-PR")))
    else:
        fits = column.isin(["ok", "failed", "unscorable"]) if name == "status" else given | (name not in IDENTITY)
        column = column.map(unguard)
    if not fits.all():
        raise TabNclError(
            f"{path} is damaged: in its row {fits.idxmin() + 1}, {name} is {cells[name][fits.idxmin()]!r}."
        )
    return column
