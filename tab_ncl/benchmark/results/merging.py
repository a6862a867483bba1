"""Reading the rows of several runs, shards or boards as one table, and updating a folder's rows with new ones."""

from collections.abc import Sequence
from pathlib import Path
from warnings import catch_warnings, warn

import pandas as pd

from tab_ncl.benchmark.results.key import CONFIGURATION_COLUMNS, IMPORTED, Row
from tab_ncl.benchmark.results.rows import IDENTITY, STATUSES, TIMINGS, metric_columns, read_file, tidied
from tab_ncl.benchmark.results.store import Store
from tab_ncl.benchmark.suites.registry import protocol_of
from tab_ncl.errors import TabNclError, listing

_FILE_VERSION = ["series", "data_digest", "suite_version"]
_CONTENT = ["input_digest", "labels_digest"]


def is_board(folder: Path) -> bool:
    """Whether the folder keeps a file of rows for each detector, as the committed leaderboards do."""
    return (folder / "results").is_dir()


def has_rows(source: Path) -> bool:
    return bool(_result_files(source)) or Store(source).is_unfinished


def _result_files(source: Path) -> list[Path]:
    return [source] if source.is_file() else [*source.glob("results.csv"), *sorted(source.glob("results/*.csv"))]


def _rows_in(source: Path) -> pd.DataFrame:
    """Return the rows of a results file, a run's folder or a board."""
    if not has_rows(source):
        raise TabNclError(f"{source} holds no results.csv and no results folder.")
    store = Store(source)
    if store.is_unfinished:  # the run was killed or is still going, so its table is behind its records
        return pd.DataFrame([record.row() for record in store.records()])
    return _stacked([read_file(path) for path in _result_files(source)])


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    with catch_warnings(action="ignore", category=FutureWarning):  # about columns that one table leaves empty
        return pd.concat(tables, ignore_index=True)


def read_results(sources: Sequence[Path], more: Sequence[Row] = ()) -> pd.DataFrame:
    """Return the rows of several sources and `more`, with each result once."""
    return _joined([*map(_rows_in, sources), pd.DataFrame(list(more))])


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables of one suite. Where they are of different versions of a series, that of the later table counts."""
    tables = [table for table in tables if len(table)]
    suites = sorted({suite for table in tables for suite in table["suite"].unique()})
    if not suites:
        raise TabNclError("These results have a header, but no rows.")
    if len(suites) > 1:
        raise TabNclError(f"One table takes the results of exactly one suite, but these hold {suites}.")
    rows = _stacked([tidied(table, suites[0]).assign(table=number) for number, table in enumerate(tables)])
    rows = _with_one_version_of_each_series(rows).drop(columns="table")
    _refuse_differing_imports(rows, protocol_of(suites[0]).headline)
    # Where a result is there twice, one that finished beats one that failed. Which figure is higher plays no part.
    order = pd.DataFrame({"status": rows["status"].map(STATUSES.index)})
    order["gaps"] = rows[metric_columns(rows)].isna().sum(axis=1)
    order = order.join(-rows[TIMINGS])  # so that the choice does not depend on the order of the tables
    rows = rows.loc[order.sort_values(list(order)).index]
    return tidied(rows.drop_duplicates([*IDENTITY, "configuration"]), suites[0])


def series_versions(rows: pd.DataFrame) -> pd.Series:
    """Return a name for the version of each row's series. Files that differ only in how they are written share one."""
    content = rows["input_digest"] + " " + rows["labels_digest"]
    by_file = content.where(rows["labels_digest"] != "").groupby([rows[name] for name in _FILE_VERSION])
    return by_file.transform("first").fillna(rows["data_digest"])  # a row of version 0.1 knows only its file


def _with_one_version_of_each_series(rows: pd.DataFrame) -> pd.DataFrame:
    """Mark the finished rows of any other version as `stale`. Within one table, the commonest version counts."""
    rows = rows.assign(version=series_versions(rows))
    finished = rows[rows["status"].isin(["ok", "unscorable"])]
    counts = finished.groupby(["series", "table", "version"]).size().rename("rows").reset_index()
    current = counts.sort_values(["table", "rows"]).groupby("series")["version"].last()
    wanted = rows["series"].map(current)
    is_other = (rows["status"] == "ok") & (rows["version"] != wanted)
    is_current_again = (rows["status"] == "stale") & (rows["version"] == wanted)
    if is_other.any():
        names = sorted(rows.loc[is_other, "series"].unique())
        warn(
            f"These results are of different versions of {listing(names)}. The version that was given last counts, "
            "and the rows of any other are stale.",
            stacklevel=1,
        )
    rows.loc[is_other, "status"] = "stale"
    rows.loc[is_current_again, "status"] = "ok"
    return rows.drop(columns="version")


def _refuse_differing_imports(rows: pd.DataFrame, headline: str) -> None:
    imported = rows[(rows["status"] == "ok") & (rows["origin"] == IMPORTED)].drop_duplicates([*IDENTITY, headline])
    clashing = imported[imported.duplicated(IDENTITY)]
    if len(clashing):
        name, series = clashing.iloc[0][["detector", "series"]]
        raise TabNclError(f"Two imports called {name} have different scores for {series}; give one another --name.")


def upsert(new: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Return the folder's rows with `new` in place of those of the same detector, series and seed.

    A failure replaces no finished row.
    """
    if not has_rows(folder):
        return new
    old = read_results([folder])
    if old["suite"].iloc[0] != new["suite"].iloc[0]:
        return _joined([old, new])  # which refuses them
    is_finished = old["status"] == "ok"
    new = new[(new["status"] != "failed") | ~_identities(new).isin(_identities(old[is_finished]))]
    is_replaced = _identities(old).isin(_identities(new))
    for name, rows in new.groupby("detector"):
        is_own = old["detector"] == name
        _require_one_configuration(folder, rows, kept=old[is_own & ~is_replaced], replaced=old[is_own & is_replaced])
    return _joined([old[~is_replaced], new])


def _identities(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[IDENTITY])


def _require_one_configuration(folder: Path, new: pd.DataFrame, kept: pd.DataFrame, replaced: pd.DataFrame) -> None:
    """Refuse an update that would leave one detector with the rows of two configurations or two imports."""
    name = new["detector"].iloc[0]
    if {*kept["origin"], *replaced["origin"]} - set(new["origin"]):
        raise TabNclError(f"In {folder}, imported and computed rows would share the name {name}; rename the import.")
    if kept.empty:
        return
    for field in CONFIGURATION_COLUMNS:
        unknown = set(new[field]) - set(kept[field])
        if unknown:
            theirs = kept[field].iloc[0]
            again = f"Run these with --precision {theirs}, or run" if field == "precision" else "Run"
            raise TabNclError(
                f"{folder} would keep {len(kept):,} rows of {name} whose {field} is {theirs!r}, beside new ones "
                f"with {min(unknown)!r}. {again} all of its series and seeds, or give another --out."
            )
    if new["origin"].iloc[0] == IMPORTED and set(kept["seed"]) & set(new["seed"]):
        headline = protocol_of(new["suite"].iloc[0]).headline
        both = replaced[replaced["status"] == "ok"].merge(new, on=[*IDENTITY, *_CONTENT])
        if (both[f"{headline}_x"] != both[f"{headline}_y"]).any():
            raise TabNclError(f"{folder} would mix two imports called {name}. Import all of its series together.")
