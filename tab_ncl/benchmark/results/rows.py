"""The result rows: their columns, and the file that holds them."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.results.key import CONFIGURATION_COLUMNS, IMPORTED, KEY_COLUMNS, ResultKey, Row
from tab_ncl.benchmark.results.migrations import OLD_COLUMNS, ONLY_OLD_COLUMNS, migrated
from tab_ncl.benchmark.suites.registry import protocol_of
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import unguard, write_csv
from tab_ncl.reading.formats import decoded

IDENTITY = ["suite", "dataset", "series", "detector", "seed"]
"""A folder holds one result for each value of these."""
STATUSES = ["ok", "stale", "unscorable", "failed"]
"""Where one result is there twice, the status that comes first here wins. `stale` is `ok`, on an earlier series."""
TIMINGS = ["fit_seconds", "score_seconds", "metric_seconds", "warm_up_seconds"]
_SPAN = ["buffer", "span_start", "span_end", "train_rows"]
_KEY = ["configuration", *(name for name in KEY_COLUMNS if name not in IDENTITY)]
_DETECTOR = ["changed_settings", "checkpoint", "backbone", "adapter", "rivals", "origin", "address", "sources"]
_DATA = ["data_digest", "labels_digest", "suite_options"]
_CIRCUMSTANCES = ["metric_versions", "metrics_by", "software", "device", "machine"]
_COUNTS = [*_SPAN, "suite_size", "suite_version", "trainable_parameters"]
_TEXT = [*_KEY, *_DETECTOR, *_DATA, *_CIRCUMSTANCES]
_BEFORE_METRICS = [*IDENTITY, "status"]
_AFTER_METRICS = ["flag", "error", *TIMINGS, *_COUNTS, *_TEXT]
COLUMNS = [*_BEFORE_METRICS, *_AFTER_METRICS]
"""All but the metrics."""
_ALL_TEXT = [name for name in COLUMNS if name not in ("seed", *TIMINGS, *_COUNTS)]
FIRST_VERSION = "1"


def versions_cell(stamps: Mapping[str, str], protocol: Protocol) -> str:
    """Return a row's `metric_versions`. The protocol's own metrics are left out while they have their first version."""
    listed = [name for name, stamp in stamps.items() if name not in protocol.names or stamp != FIRST_VERSION]
    return ";".join(f"{name}={stamps[name]}" for name in sorted(listed))


def metric_versions(cell: str) -> dict[str, str]:
    """Return the stamp of each metric that a cell from `versions_cell` names."""
    stamps = {}
    for item in cell.split(";"):
        name, _, stamp = item.partition("=")
        if name:
            stamps[name] = stamp
    return stamps


def metric_columns(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows if name not in COLUMNS]


def from_rows(rows: Iterable[Row], suite: str) -> pd.DataFrame:
    return tidied(pd.DataFrame(list(rows)), suite)


def tidied(rows: pd.DataFrame, suite: str) -> pd.DataFrame:
    """Return the rows with every column in its place and of its type, in a fixed order."""
    cells = rows["metric_versions"].dropna().unique() if "metric_versions" in rows else []
    metrics = _metrics_named_by(suite, cells)
    rows = rows.reindex(columns=[*_BEFORE_METRICS, *metrics, *_AFTER_METRICS, *ONLY_OLD_COLUMNS])
    rows = rows.astype(dict.fromkeys(["seed", *_COUNTS], "Int64") | dict.fromkeys([*TIMINGS, *metrics], float))
    for name in [*_ALL_TEXT, *ONLY_OLD_COLUMNS]:
        rows[name] = rows[name].astype(object).where(rows[name].notna(), "")
    rows["suite_version"] = rows["suite_version"].fillna(1)
    rows = _with_keys(rows).drop(columns=ONLY_OLD_COLUMNS)
    rows = rows.round(dict.fromkeys(TIMINGS, 4) | dict.fromkeys(metrics, 12))
    return rows.sort_values(["detector", "dataset", "series", "seed"], kind="stable", ignore_index=True)


def _metrics_named_by(suite: str, version_cells: Iterable[str]) -> list[str]:
    own = protocol_of(suite).names
    extra = {name for cell in version_cells for name in metric_versions(cell)}
    return [*own, *sorted(extra - {*own, *COLUMNS})]


def _with_keys(rows: pd.DataFrame) -> pd.DataFrame:
    """Migrate the rows of version 0.1, and derive every row's `configuration` from its key."""
    is_old = (rows["settings_digest"] == "") & ((rows["origin"] != IMPORTED) | (rows["method"] == ""))
    for _, alike in rows[is_old].groupby(OLD_COLUMNS):
        for name, value in migrated(alike.iloc[0]).items():
            rows.loc[alike.index, name] = value
    groups = rows.groupby(CONFIGURATION_COLUMNS, sort=False).ngroup()
    firsts = rows.loc[~groups.duplicated(), CONFIGURATION_COLUMNS].to_dict("records")
    digests = np.array([ResultKey(**first).configuration for first in firsts], object)
    return rows.assign(configuration=digests[groups.to_numpy(int)])


def write_results(path: Path, rows: pd.DataFrame) -> None:
    write_csv(path, rows)


def read_file(path: Path) -> pd.DataFrame:
    """Return a results file's rows. It may have been through a spreadsheet, but it must have every row whole."""
    names, body = _lines_of(path)
    known = {name.lower(): name for name in (*COLUMNS, *ONLY_OLD_COLUMNS)}
    names = [known.get(name.strip().lower(), name.strip()) for name in names]
    _require_once(path, names, _BEFORE_METRICS)
    for number, line in enumerate(body, 1):
        if len(line) != len(names):
            raise TabNclError(f"{path} is damaged: its row {number} has {len(line)} of {len(names)} fields.")
    cells = pd.DataFrame(body, columns=names, dtype=object)
    cells = cells.loc[:, ~cells.columns.duplicated()]
    columns = {name: _typed(cells, name, path) for name in cells if name in known.values()}
    if len(cells):
        suite = columns["suite"].iloc[0]
        protocol = protocol_of(suite)
        metrics = _metrics_named_by(suite, columns.get("metric_versions", pd.Series()).unique())
        spelling = {name.lower(): name for name in metrics}
        cells = cells.rename(columns=lambda name: spelling.get(name.lower(), name))
        _require_once(path, list(cells), [protocol.headline])
        columns |= {name: _figures(cells, name, protocol, path) for name in metrics if name in cells}
    return pd.DataFrame(columns)


def _lines_of(path: Path) -> tuple[list[str], list[list[str]]]:
    """Return a results file's heading and its rows, as cells of text."""
    try:
        text = decoded(path.read_bytes(), None, str(path))
        heading = text.partition("\n")[0]
        delimiter = max(",;\t", key=heading.count)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=", " in heading)
        lines = [cells for cells in reader if "".join(cells).strip()]
    except (OSError, csv.Error) as error:
        raise TabNclError(f"{path} cannot be read: {describe(error)}") from error
    return (lines[0], lines[1:]) if lines else ([], [])


def _require_once(path: Path, names: list[str], wanted: list[str]) -> None:
    for column in wanted:
        if names.count(column) != 1:
            raise TabNclError(f"{path} is not a results file: its first line must name the column {column} once.")


def _typed(cells: pd.DataFrame, name: str, path: Path) -> pd.Series:
    """Return a column that is no metric in its own type, or raise an error that names a cell which does not fit."""
    column = cells[name]
    is_blank = column == ""
    if name in TIMINGS:
        column = _numbers(column.str.replace(",", "."))
        fits = column.notna() | is_blank
    elif name in ("seed", *_COUNTS):
        column = _numbers(column)
        fits = (column % 1 == 0) | (is_blank & (name != "seed"))
    else:
        if name == "status":
            fits = column.isin(STATUSES)
        else:
            fits = ~is_blank | (name not in IDENTITY)
        column = column.map({text: unguard(text) for text in column.unique()})
    _require(fits, cells, name, path)
    return column


def _figures(cells: pd.DataFrame, name: str, protocol: Protocol, path: Path) -> pd.Series:
    """Return a metric's column as numbers. Only a row that failed, or says why, may lack the headline."""
    column = _numbers(cells[name].str.replace(",", "."))
    fits = np.isfinite(column)
    limits = next((metric.limits for metric in protocol.metrics if metric.name == name), None)
    if limits:
        slack = (limits[1] - limits[0]) / 1000  # the suites' own formulas overshoot by rounding
        fits &= column.between(limits[0] - slack, limits[1] + slack)
    has_cause = cells["error"] != "" if "error" in cells else False
    may_be_blank = (cells["status"] != "ok") | (name != protocol.headline) | has_cause
    _require(fits | ((cells[name] == "") & may_be_blank), cells, name, path)
    return column


def _numbers(column: pd.Series) -> pd.Series:
    return column.where(pd.to_numeric(column, errors="coerce").notna()).astype(float)  # which reads them exactly


def _require(fits: pd.Series, cells: pd.DataFrame, name: str, path: Path) -> None:
    if not fits.all():
        row = fits.idxmin()
        raise TabNclError(f"{path} is damaged: in its row {row + 1}, {name} is {cells[name][row]!r}.")
