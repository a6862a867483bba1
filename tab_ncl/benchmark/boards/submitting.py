"""`tab-ncl submit`: checking an entry, and writing what a pull request to a board needs."""

from pathlib import Path

import pandas as pd

from tab_ncl.benchmark.boards.opening import open_board, rows_file
from tab_ncl.benchmark.results.commands import as_run_file, reruns
from tab_ncl.benchmark.results.display import one_label
from tab_ncl.benchmark.results.entries import COMPUTED, RERUNS, RUN_FILES, EntryRecord, entry_path, read_record
from tab_ncl.benchmark.results.key import IMPORTED, Row
from tab_ncl.benchmark.results.merging import series_versions
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.rows import tidied, write_results
from tab_ncl.benchmark.results.tables import write_tables
from tab_ncl.errors import TabNclError, listing
from tab_ncl.files import write_text
from tab_ncl.names import matching
from tab_ncl.settings import flag_of
from tab_ncl.sources import IN_MEMORY

_ALWAYS_NEEDED = ("authors", "code", "licence", "tuned_on")


def submit(run: Results, detector: str, folder: Path, about: dict[str, str]) -> list[Path]:
    """Put one detector's rows on a board, whole, with its record and its run file. Return the files written.

    Args:
        run: The results that hold it.
        detector: Its name there.
        folder: The board.
        about: Fields of `EntryRecord`. Those that are left out are taken from the entry's earlier record.
    """
    board = open_board(folder)
    if run.suite_name != board.suite_name:
        raise TabNclError(f"{folder} is a board of {board.suite_name}, and these results are of {run.suite_name}.")
    row = run.detectors[one_label(detector, run.detectors)]
    _require_rerunnable(run, row)
    record = _record(row, board, folder, about)
    rows = run.rows[(run.rows["detector"] == row["detector"]) & run.rows["series"].isin(board.rows["series"])]
    require_the_boards_series(rows, board, record.detector)
    written = [rows_file(folder, record.detector), record.write(folder)]
    # The paths of the author's own files mean nothing elsewhere, and are not for publishing.
    stored = rows.assign(detector=record.detector, sources="", suite_size=board.rows["suite_size"].max())
    write_results(written[0], tidied(stored, run.suite_name))
    if record.origin == COMPUTED:
        written.append(entry_path(folder, RUN_FILES, record.detector))
        options, _ = next(reruns(rows, None))
        write_text(written[-1], as_run_file(options, f"Give {written[0].name} as --file-list, for the board's series."))
    entry_path(folder, RERUNS, record.detector).unlink(missing_ok=True)
    write_tables(open_board(folder), folder)
    return written


def _require_rerunnable(run: Results, row: Row) -> None:
    """Refuse a detector whose rows someone else could not reproduce. `row` is any one of its rows."""
    name = row["detector"]
    if name != row["label"]:
        raise TabNclError(f"This run has several versions of {row['label']}; run all of its series again.")
    if row["perturbation"]:
        raise TabNclError(f"{name} was run on changed series, so it is no entry.")
    if name in run.stale:
        raise TabNclError(f"{name} is stale: {run.stale[name]}. Run it again first.")
    location = row["address"].rpartition(":")[0]
    if location == IN_MEMORY or location.endswith(".py"):
        raise TabNclError(
            f"Nobody else can run {name}, because it is in no package. Put it in one that pip can install, and run it "
            "by its entry point or as module:NAME."
        )


def _record(row: Row, board: Results, folder: Path, about: dict[str, str]) -> EntryRecord:
    """Return the entry's record, from what is said `about` it now and what was said before. Refuse a taken name."""
    name = row["label"]
    earlier = read_record(folder, name)
    taken = matching(name, board.rows["label"].unique())
    if taken and (taken != [name] or earlier is None):
        raise TabNclError(f"{folder} has a detector called {taken[0]} already; give yours another name.")
    origin = IMPORTED if row["origin"] == IMPORTED else COMPUTED
    fields = (vars(earlier) if earlier else {}) | about | {"detector": name, "origin": origin}
    needed = list(_ALWAYS_NEEDED)
    if origin == COMPUTED:
        needed.append("install")
    missing = [flag_of(field) for field in needed if not fields.get(field, "").strip()]
    if missing:
        raise TabNclError(f"An entry must say who made it and how; give {listing(missing)}.")
    record = EntryRecord(**fields)
    require_one_requirement(record)
    return record


def require_one_requirement(record: EntryRecord) -> None:
    """Refuse an `install` that pip would take for one of its options."""
    if record.install.strip().startswith("-"):
        raise TabNclError(f"--install takes one requirement, such as my-detector==1.0, and not {record.install!r}.")


def require_the_boards_series(rows: pd.DataFrame, board: Results, name: str) -> None:
    """Refuse an entry unless it has every series of the other entries, in their version, with each of its seeds."""
    others = board.rows[(board.rows["label"] != name) & (board.rows["status"] != "stale")]
    if others.empty:
        return
    wanted = set(others[["dataset", "series"]].itertuples(index=False, name=None))
    own = set(rows[["dataset", "series"]].itertuples(index=False, name=None))
    for problem, series in (("lacks", wanted - own), ("adds", own - wanted)):
        if series:
            names = listing(sorted(series_name for _, series_name in series), most=3)
            raise TabNclError(
                f"{name} {problem} {len(series)} series, where it must have just the board's {len(wanted)}: {names}. "
                "Give one of the board's results files as --file-list."
            )
    if len(rows) != len(own) * rows["seed"].nunique():
        raise TabNclError(f"{name} must have the same seeds on every series, and one row for each.")
    both = pd.concat([others.assign(is_new=False), rows.assign(is_new=True)], ignore_index=True).query("status == 'ok'")
    versions = both.assign(version=series_versions(both)).groupby("series")["version"].nunique()
    differing = sorted({*versions.index[versions > 1], *rows.loc[rows["status"] == "stale", "series"]})
    if differing:
        raise TabNclError(f"{name} was run on another version of {listing(differing)} than the board's entries were.")
