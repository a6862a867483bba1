"""Finding boards, and running again what is on one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from tab_ncl.benchmark.results.commands import RunOptions, only_series, reruns
from tab_ncl.benchmark.results.merging import is_board
from tab_ncl.benchmark.results.results import Results
from tab_ncl.errors import TabNclError
from tab_ncl.files import folder_name

BOARDS_FOLDER = Path("leaderboards")


def boards_here() -> list[Path]:
    """Return the boards of the clone that is the working directory."""
    boards = sorted(path.parent for path in BOARDS_FOLDER.glob("*/results"))
    if not boards:
        raise TabNclError("Name the folders that hold the results, as in `tab-ncl leaderboard results/demo`.")
    return boards


def open_board(folder: Path) -> Results:
    if not is_board(folder):
        raise TabNclError(f"{folder} is not a board: it has no folder `results`, with a file for each detector.")
    return Results.read([folder])


def rows_file(folder: Path, label: str) -> Path:
    """Return the file in a board or a run's folder that holds a detector's rows."""
    return folder / "results" / f"{folder_name(label)}.csv" if is_board(folder) else folder / "results.csv"


def runs_for(results: Results, rows: pd.DataFrame, folder: Path, data: Path | None) -> Iterator[RunOptions]:
    """Yield the runs that make just those `rows` of the folder's results again."""
    for options, own in reruns(rows, data):
        label = own["label"].iloc[0]
        in_file = results.rows[results.rows["label"] == label] if is_board(folder) else results.rows
        options["file_list"] = str(rows_file(folder, label))
        names: Sequence[str] = sorted(own["series"].unique())
        if len(names) != in_file["series"].nunique():
            options |= only_series(names)
        yield options
