"""Reading scores that were made elsewhere, and lining them up with a series' rows."""

from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd

from tab_ncl.benchmark.suites.base import Series
from tab_ncl.detectors.inputs import as_floats
from tab_ncl.errors import TabNclError
from tab_ncl.files import read_array
from tab_ncl.reading.options import NO_COLUMN, ReadOptions
from tab_ncl.reading.roles import read_table
from tab_ncl.reading.times import steps_evenly

_NOT_SCORES = ("results.csv", "leaderboard.csv")


def stem_of(name: str) -> str:
    """Return a file's relative path without its suffix, which is how scores are matched to a series."""
    return Path(name).with_suffix("").as_posix()


def score_files(folder: Path) -> dict[str, Path]:
    """Return the `.npy` and `.csv` files in a folder, by their path without its suffix."""
    if not folder.is_dir():
        raise TabNclError(f"{folder} is not a folder of scores.")
    files: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        if path.suffix.lower() not in (".npy", ".csv") or is_hidden or _was_written_by_a_run(relative):
            continue
        other = files.setdefault(stem_of(str(relative)), path)
        if other != path:
            raise TabNclError(f"{other.name} and {path.name} both hold scores for one series; remove one.")
    if not files:
        raise TabNclError(f"{folder} holds no .npy or .csv file.")
    return files


def _was_written_by_a_run(relative: Path) -> bool:
    in_its_folders = relative.parts[0] in ("scores", "superseded") or relative.match("scores/*/seed*/*")
    return in_its_folders or relative.name in _NOT_SCORES


def checked_scores(scores: Any, rows: int) -> np.ndarray:
    """Return the scores as a (rows,) array of finite numbers, or raise an error that says what is wrong with them."""
    found = as_floats(scores)
    if found.shape not in ((rows,), (rows, 1)):
        size = f"{len(found):,} scores" if found.ndim == 1 else f"scores of shape {found.shape}"
        raise TabNclError(f"Wrong length: {size} for the {rows:,} rows of the scored span.")
    wrong = np.flatnonzero(~np.isfinite(found))
    if len(wrong):
        raise TabNclError(
            f"{len(wrong):,} non-finite score(s) (NaN or infinity), the first in row {wrong[0]:,} from 0."
        )
    return found.ravel()


def scores_for(series: Series, source: Any) -> np.ndarray:
    """Return the scores in a file or an array, in the order in which the series is scored.

    A series with timestamps is scored in time order. Scores with timestamps are put in that order too.
    """
    rows = len(series.scored_labels)
    sort_by_time = series.times != "none"
    if isinstance(source, Path) and source.suffix.lower() == ".csv":
        scores, has_times = _from_table(source, rows, sort_by_time)
    else:
        has_times = isinstance(getattr(source, "index", None), pd.DatetimeIndex)
        if has_times and sort_by_time:
            source = source.sort_index(kind="stable")
        if isinstance(source, Path):
            source = _from_array_file(source)
        scores = checked_scores(source, rows)
    if series.times == "sorted" and not has_times:
        raise TabNclError(
            "The rows of this series' file are not in time order, so these scores could be in either order. "
            "Give them with their timestamps, as a CSV, or sort the series' file."
        )
    return scores


def _from_array_file(path: Path) -> np.ndarray:
    scores = read_array(path)
    if scores is None:
        raise TabNclError(f"{path} is damaged, or holds no array of numbers.")
    return np.array(scores)


def _from_table(path: Path, rows: int, sort_by_time: bool) -> tuple[np.ndarray, bool]:
    """Return the scores, and whether the table has timestamps."""
    with catch_warnings(record=True, action="always") as remarks:
        table = read_table(path, ReadOptions(label_column=NO_COLUMN))
    with catch_warnings(action="ignore"):  # the series' own file has had these warnings
        if sort_by_time:
            columns = table.in_time_order().channels
        else:
            columns = table.channels
    named = [column for column in columns if "score" in column.lower()] or list(columns)
    if len(named) > 1:
        raise TabNclError(f"Each of the columns {named} could hold the scores; call one `score`.")
    scores = columns[named[0]]
    if steps_evenly(scores) and "score" not in named[0].lower():
        raise TabNclError(f"Its only column of numbers, {named[0]!r}, counts the rows, and holds no scores.")
    try:
        return checked_scores(scores.to_numpy(), rows), table.clock is not None
    except TabNclError as error:  # a line that was skipped may be the cause
        raise TabNclError(" ".join([str(error), *(str(each.message) for each in remarks)])) from None
