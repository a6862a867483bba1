"""`tab-ncl leaderboard --stale`: which of a folder's rows are out of date, and the commands that renew them."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tab_ncl.benchmark.boards.opening import runs_for
from tab_ncl.benchmark.results.commands import as_command
from tab_ncl.benchmark.results.key import IMPORTED
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.staleness import is_checkable, stale_data
from tab_ncl.benchmark.runs.stored import data_of, options_of, series_at_hand
from tab_ncl.benchmark.suites.current import CurrentSeries
from tab_ncl.errors import TabNclError, listing
from tab_ncl.sources import IN_MEMORY


@dataclass(frozen=True)
class Staleness:
    """What is out of date in a folder.

    Attributes:
        problems: A sentence for each stale detector, and for each changed series.
        commands: Those that renew the stale rows, in order.
        notes: What could not be checked, or cannot be renewed by a command.
    """

    problems: list[str]
    commands: list[str]
    notes: list[str]


def find_stale(results: Results, folder: Path, data: Path | None) -> Staleness:
    """Check the `results` of a `folder` against the installed code, and against any series that are at hand."""
    rows = results.rows
    current = _series_at_hand(results, data)
    of_data = stale_data(rows, current, results.suite.version if results.suite else 1)
    problems = [f"{name} is stale: {reason}." for name, reason in results.stale.items()]
    for (series, reason), own in rows[of_data != ""].groupby(["series", of_data]):
        problems.append(f"{len(own)} row(s) of {series} are stale: {reason}.")
    notes = []
    unchecked = [name for name, row in results.detectors.items() if not is_checkable(row)]
    if unchecked:
        notes.append(f"{listing(unchecked)} cannot be checked here, for want of the package.")
    absent = rows["series"].nunique() - len(current)
    if absent:
        notes.append(f"{absent} series are not at hand, so a change to them would not show; give --data.")
    stale = rows[rows["detector"].isin(list(results.stale)) | (of_data != "")]
    cannot_run = (stale["origin"] == IMPORTED) | stale["address"].str.startswith(IN_MEMORY)
    cannot_run |= stale["detector"].isin(unchecked)
    if cannot_run.any():
        names = listing(sorted(stale.loc[cannot_run, "detector"].unique()))
        notes.append(f"No command here can renew {names}, which must be imported or run again by hand.")
    return Staleness(problems, _commands(results, stale[~cannot_run], folder, data_of(results, data)), notes)


def _series_at_hand(results: Results, data: Path | None) -> dict[str, CurrentSeries]:
    try:
        return series_at_hand(results, options_of(results, data))
    except TabNclError:
        if data:
            raise
        return {}


def _commands(results: Results, stale: pd.DataFrame, folder: Path, data: Path | None) -> list[str]:
    """Return the commands that run the `stale` rows again, and then bring the folder's tables up to date."""
    if stale.empty:
        return []
    is_a_run = (folder / "records").is_dir()
    out = folder if is_a_run else Path("results") / f"{folder.name}-rerun"
    commands = [as_command(options | {"out": out}) for options in runs_for(results, stale, folder, data)]
    merge = ["tab-ncl", "leaderboard", str(out)]
    if not is_a_run:
        merge += ["--out", str(folder)]
    return [*commands, shlex.join(merge)]
