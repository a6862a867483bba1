"""`tab-ncl costs`: timing all of a board's detectors in one run, on one machine and a fixed sample of series."""

from pathlib import Path
from tempfile import TemporaryDirectory
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.benchmark.boards.opening import rows_file
from tab_ncl.benchmark.boards.regenerating import can_run_here
from tab_ncl.benchmark.results.commands import only_series, run_options
from tab_ncl.benchmark.results.costs import COSTS_FILE, MADE_BY, costs_of
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.tables import write_table
from tab_ncl.benchmark.runs.execution import Listener, execute
from tab_ncl.benchmark.runs.machine import machine
from tab_ncl.benchmark.runs.options import build_options
from tab_ncl.benchmark.runs.plan import make_plan
from tab_ncl.errors import TabNclError, listing

SAMPLE_SERIES = 5
PRECISION = "float32"  # which every processor has


def timing_sample(board: Results) -> list[str]:
    """Return series that are spread evenly, by length, over the shorter half of the board's."""
    lengths = board.rows.groupby("series")["span_end"].max().dropna().sort_values(kind="stable")
    shorter = lengths.index[: max(len(lengths) // 2, SAMPLE_SERIES)]
    places = np.linspace(0, len(shorter) - 1, SAMPLE_SERIES).round().astype(int)
    return list(dict.fromkeys(shorter[places]))


def write_costs(board: Results, folder: Path, data: Path | None, listener: Listener) -> pd.DataFrame:
    """Time each ranked detector that can run here, with one worker and no cache, and write the board's costs.csv."""
    ranked = [board.detectors[name] for name in Ranking.of(board).ranked]
    rows = [row for row in ranked if can_run_here(row)]
    left_out = [row["detector"] for row in ranked if not can_run_here(row)]
    if left_out:
        warn(f"{listing(left_out)} cannot run here, and will have no time.", stacklevel=1)
    if not rows:
        raise TabNclError(f"No ranked detector of {folder} can run here.")
    sample = timing_sample(board)
    with TemporaryDirectory() as out:
        options = run_options(rows, data) | only_series(sample)
        options |= {"file_list": rows_file(folder, rows[0]["label"]), "out": out, "no_cache": True}
        options |= {"precision": PRECISION, "device": "cpu", "seeds": 1, "jobs": 1, "reference_metrics": False}
        plan = make_plan(build_options(options))
        listener.planned(plan)
        timed = Results(execute(plan, listener))
    finished = timed.rows[timed.rows["status"] == "ok"].groupby("detector").size()
    table = costs_of(timed, list(finished.index[finished == len(plan.series)])).seconds
    for field in MADE_BY:
        table[field] = [timed.detectors[name][field] for name in table.index]
    table = table.assign(series=len(plan.series), precision=PRECISION, machine=machine(), sample=" ".join(plan.series))
    table = table.rename_axis("detector").reset_index()
    write_table(folder / COSTS_FILE, table)
    return table
