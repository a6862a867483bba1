"""What detectors cost. Times that stand in one column are from one machine, and over the same series."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from tab_ncl.benchmark.results.merging import is_board
from tab_ncl.benchmark.results.results import Results
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import unguard

COSTS_FILE = "costs.csv"
TIMES = ["median_seconds", "mean_seconds", "warm_up_seconds"]
MADE_BY = ["code", "settings_digest"]
"""A time holds only for rows that share these with it."""


@dataclass(frozen=True)
class Costs:
    """Seconds to fit and score one series.

    Attributes:
        seconds: A row for each detector that has a time, with the columns `TIMES`.
        method: A sentence on how the times were taken, or on why there are none.
    """

    seconds: pd.DataFrame
    method: str


def costs_of(results: Results, detectors: Sequence[str]) -> Costs:
    """Return the costs of those detectors: from a board's timing run, or else from the rows of one machine."""
    boards = [folder for folder in results.folders if is_board(folder)]
    if len(results.folders) == 1 and (results.folders[0] / COSTS_FILE).is_file():
        return _from_timing_run(results, detectors)
    if boards:
        return _none("These rows have no timing run of their own; `tab-ncl costs` makes one for a board.")
    rows = results.rows[results.rows["detector"].isin(detectors) & results.rows["fit_seconds"].notna()]
    machines = rows["machine"].mask(rows["machine"] == "", rows["software"])  # version 0.1 named no machine
    if machines.nunique() > 1:
        return _none("These rows were computed on different machines, so their times cannot be compared.")
    if (rows.groupby("backbone")[["precision", "device"]].nunique().drop(index="", errors="ignore") > 1).any(axis=None):
        return _none("These rows have one backbone in several precisions or devices, so their times are left out.")
    return _from_rows(results, sorted(rows["detector"].unique()))


def _none(reason: str) -> Costs:
    return Costs(pd.DataFrame(columns=TIMES, dtype=float), reason)


def _from_rows(results: Results, detectors: list[str]) -> Costs:
    rows = results.rows
    seconds = results.by_series(rows["fit_seconds"] + rows["score_seconds"])[detectors].dropna()
    if seconds.empty:
        return _none("These detectors have no times on shared series; imported and published figures have none.")
    warm_up = rows.groupby("detector")["warm_up_seconds"].max()
    table = pd.DataFrame({"median_seconds": seconds.median(), "mean_seconds": seconds.mean()})
    return Costs(table.assign(warm_up_seconds=warm_up), f"Times are those of the run, on {len(seconds)} series.")


def _from_timing_run(results: Results, detectors: Sequence[str]) -> Costs:
    """Return the times in a board's costs.csv, for those detectors that have not changed since it was written."""
    path = results.folders[0] / COSTS_FILE
    try:
        table = pd.read_csv(path, dtype=dict.fromkeys(["detector", *MADE_BY], str))
        table = table.set_index(table["detector"].map(unguard)).astype(dict.fromkeys(TIMES, float))
        first = table.iloc[0]
        method = f"Times are from one run on {first['series']} series, in {first['precision']}, on {first['machine']}."
    except (ValueError, KeyError, IndexError) as error:
        raise TabNclError(f"{path} is damaged ({describe(error)}); `tab-ncl costs` writes it again.") from error
    current = [
        name
        for name in detectors
        if name in table.index and all(table.loc[name, field] == results.detectors[name][field] for field in MADE_BY)
    ]
    return Costs(table.loc[current, TIMES], method)
