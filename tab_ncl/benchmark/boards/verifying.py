"""`tab-ncl verify`: rerunning a sample of an entry's series, and checking that its rows come out again."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import numpy as np
import pandas as pd

from tab_ncl.benchmark.boards.environment import python_with, run_apart
from tab_ncl.benchmark.boards.opening import rows_file
from tab_ncl.benchmark.boards.submitting import require_one_requirement, require_the_boards_series
from tab_ncl.benchmark.metrics.registry import known_metrics
from tab_ncl.benchmark.results.commands import as_run_file, only_series, reruns
from tab_ncl.benchmark.results.entries import ENTRIES, RERUNS, entry_path, read_record, rows_digest
from tab_ncl.benchmark.results.key import IMPORTED, Row
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.store import stored_scores
from tab_ncl.benchmark.runs.evaluation import evaluator_for
from tab_ncl.benchmark.runs.machine import software
from tab_ncl.benchmark.runs.stored import RowSeries, options_of, series_at_hand
from tab_ncl.catalog.registry import installed_spec
from tab_ncl.errors import TabNclError
from tab_ncl.files import write_text

SAMPLE_SERIES = 8
# Both are shares of a metric's range. Another processor rounds differently, which moves single figures either way.
TOLERANCE = 0.01
MEAN_TOLERANCE = 0.003


@dataclass(frozen=True)
class Verdict:
    """Whether an entry `passed`, so that the board may take it, and a `sentence` on why."""

    passed: bool
    sentence: str


def changed_since(folder: Path, board: Results, commit: str) -> list[str]:
    """Return the board's detectors whose rows, record or note of a rerun differ from those in that commit."""
    changed = set()
    for arguments in (["diff", "--name-only", "--relative", commit], ["ls-files", "--others"]):
        done = subprocess.run(["git", "-C", str(folder), *arguments, "-z", "--", "."], capture_output=True, check=False)
        if done.returncode:
            raise TabNclError(f"git cannot compare {folder} with {commit}: {done.stderr.decode().strip()}")
        changed |= {Path(name) for name in done.stdout.decode().split("\0") if name}
    labels = {unquote(path.stem) for path in changed if path.parts[0] in (ENTRIES, RERUNS)}
    # A file may hold rows of any name, so it is read, and its own name is not believed.
    for path in changed:
        if path.parts[0] == "results" and (folder / path).is_file():
            labels |= set(Results.read([folder / path]).rows["label"])
    return [name for name, row in board.detectors.items() if row["label"] in labels]


def verify(folder: Path, board: Results, name: str, data: Path | None, seed: int, count: int) -> Verdict:
    """Check one entry. If its rows come out again, write a note of that on the board.

    Args:
        folder: The board's folder.
        board: Its results.
        name: The entry.
        data: The suite's data.
        seed: Chooses the sample. It must be one that the entry's authors could not know.
        count: The series in the sample.
    """
    try:
        return Verdict(True, f"{name} {_checked(folder, board, name, data, seed, count)}.")
    except TabNclError as error:
        return Verdict(False, f"{name} fails: {error}")


def _checked(folder: Path, board: Results, name: str, data: Path | None, seed: int, count: int) -> str:
    """Do the work of `verify`. Return a clause on what the entry did, or raise an error that says why it fails."""
    row = board.detectors[name]
    rows = board.rows[board.rows["detector"] == name]
    record = read_record(folder, row["label"])
    spec = None if row["address"] or row["origin"] == IMPORTED else installed_spec(row["method"])
    if record is None and (spec is None or spec.plugins):
        raise TabNclError("it is not one of tab-ncl's detectors, and has no record. Enter it with `tab-ncl submit`.")
    if record:
        require_one_requirement(record)
        require_the_boards_series(rows, board, row["label"])
    if row["origin"] == IMPORTED:
        if entry_path(folder, RERUNS, row["label"]).exists():
            raise TabNclError("its scores were imported, so it cannot have been rerun.")
        return "was imported, so it cannot be rerun. The tables say so"
    sample = board.only(rows[rows["series"].isin(_sample(board, name, data, seed, count))])
    source = RowSeries.of(sample, data)
    with TemporaryDirectory() as scratch:
        python = python_with(record.install if record else "", Path(scratch) / "environment")
        again = _rerun(python, sample, source, rows_file(folder, row["label"]), Path(scratch))
        _require_same_figures(sample, again, source)
    note = {"rows": rows_digest(rows), "series": sorted(source.entries), "seed": seed, "software": software()}
    if record:
        write_text(entry_path(folder, RERUNS, row["label"]), json.dumps(note, indent=2) + "\n")
    return f"gave its rows again on {len(source.entries)} series"


def _sample(board: Results, name: str, data: Path | None, seed: int, count: int) -> list[str]:
    """Return series at hand: a quarter are those where the entry leads the others most, and the rest are random."""
    current = series_at_hand(board, options_of(board, data))
    finished = board.rows[(board.rows["detector"] == name) & (board.rows["status"] == "ok")].drop_duplicates("series")
    usable = [
        row["series"]
        for row in finished.to_dict("records")
        if row["series"] in current and not current[row["series"]].change_since(row)
    ]
    if not usable:
        raise TabNclError("none of its finished series is at hand in the board's version; give --data.")
    metric = Ranking.of(board).metric
    figures = metric.sign * board.figures(metric.name).droplevel("dataset").reindex(usable)
    leads = figures[name] - figures.drop(columns=name).max(axis=1).fillna(0)
    suspects = list(leads.nlargest(count // 4).index)
    shuffled = np.random.default_rng(seed).permutation(usable).tolist()
    return list(dict.fromkeys([*suspects, *shuffled]))[:count]


def _rerun(python: Path, sample: Results, source: RowSeries, file_list: Path, scratch: Path) -> Results:
    """Run the sample's rows again with that Python, into the folder `scratch`."""
    location = source.options.data if sample.suite else Path(source.options.suite)
    options, _ = next(reruns(sample.rows, location and location.resolve()))
    options.pop("metrics", None)  # the figures are computed here, and not by the entry's own process
    options |= only_series(list(source.entries))
    options |= {"file_list": str(file_list.resolve()), "out": str(scratch / "run"), "no_cache": True}
    write_text(scratch / "run.yaml", as_run_file(options, "A sample of an entry's series."))
    output = run_apart(python, scratch / "run.yaml")
    if not (scratch / "run/results.csv").is_file():
        raise TabNclError(f"it does not run. {output}")
    return Results.read([scratch / "run"])


def _require_same_figures(sample: Results, again: Results, source: RowSeries) -> None:
    """Raise an error if the board's figures (`sample`) differ from the rerun's (`again`), or are better on average."""
    table = pd.DataFrame(list(_figures_then_and_now(sample, again, source)))
    for name, figures in table.dropna().groupby("metric", sort=False):
        metric = sample.metric(name)
        if metric.limits:
            size = metric.limits[1] - metric.limits[0]
        else:
            size = figures["now"].abs().max() or 1
        flattery = metric.sign * (figures["then"] - figures["now"]) / size
        if flattery.abs().max() > TOLERANCE or flattery.mean() > MEAN_TOLERANCE:
            worst = figures.loc[flattery.abs().idxmax()]
            raise TabNclError(
                f"its {name} on {worst['series']} is {worst['then']:.4f} on the board, and {worst['now']:.4f} when it "
                "is run again."
            )


def _figures_then_and_now(sample: Results, again: Results, source: RowSeries) -> Iterator[Row]:
    """Yield each figure on the board beside the same figure, computed here from the scores of the rerun."""
    metrics = [metric for name, metric in known_metrics(sample.protocol).items() if name in sample.metric_names]
    rerun = {(row["series"], row["seed"]): row for row in again.rows.to_dict("records")}
    for series, rows in sample.rows[sample.rows["status"] == "ok"].groupby("series"):
        evaluator = evaluator_for(source.suite.load(source.entries[series]), sample.protocol)
        for row in rows.to_dict("records"):
            now = rerun.get((series, row["seed"]))
            stored = stored_scores(now, again.folders) if now else None
            if now is None or stored is None:
                raise TabNclError(f"it fails on {series}. {now['error'] if now else ''}")
            if (now["label"], now["configuration"]) != (row["label"], row["configuration"]):
                raise TabNclError(
                    f"what it installs is not what made its rows: they have {row['label']} ({row['code']}), "
                    f"and the rerun has {now['label']} ({now['code']})."
                )
            for name, figure in evaluator.figures(stored.scores, metrics).items():
                yield {"series": series, "metric": name, "then": row[name], "now": figure}
