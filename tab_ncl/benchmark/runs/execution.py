"""Carrying out a plan: run its jobs, store each result as it comes, and write the tables."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any
from warnings import warn

import pandas as pd
from filelock import FileLock

from tab_ncl.benchmark.results.location import RunNotes
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.records import Outcome
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.rows import from_rows, write_results
from tab_ncl.benchmark.results.tables import leaderboard, write_table
from tab_ncl.benchmark.runs.cluster import run_on_ray
from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.runs.local import Limits, Worker, run_locally
from tab_ncl.benchmark.runs.parts import joined_results, remove_parts, write_part
from tab_ncl.benchmark.runs.plan import Plan
from tab_ncl.benchmark.runs.worker import AnyJob, work
from tab_ncl.benchmark.suites.current import CurrentSeries


class Listener:
    """Is told how a run goes. This base class only warns of what went wrong; the command line's prints progress."""

    keeps_results = False
    """Whether results go to results/SUITE if no folder is given, and not to a temporary one."""

    def planned(self, plan: Plan) -> None:
        """Called once, before any job starts."""

    def finished(self, job: AnyJob, outcomes: list[Outcome]) -> None:
        """Called when a job has ended and its outcomes are stored."""
        failure_by_detector = {outcome.record.detector: outcome for outcome in outcomes if outcome.record.error}
        for detector, outcome in failure_by_detector.items():
            warn(f"{detector} on {job.entry.name}: {outcome.record.error}\n{outcome.frames}".rstrip(), stacklevel=1)

    def counted(self, series: Iterator[Any], total: int) -> Iterator[Any]:
        """Pass on the items of work that is no job, such as smoothing stored scores. There are `total` of them."""
        return series

    def out_of_time(self, jobs_left: int) -> None:
        """Called if `--time-limit` ended the run early."""
        warn(f"The time limit left {jobs_left} job(s) undone; run this again to go on.", stacklevel=1)


def execute(plan: Plan, listener: Listener, started: Sequence[Worker] = ()) -> pd.DataFrame:
    """Run the plan's jobs, and return the rows of results.csv. That file is written even if the run is interrupted.

    Args:
        plan: What to run, and where to store it.
        listener: Is told of each finished job.
        started: Workers that are running already, which are used before new ones are started.
    """
    begin(plan)
    try:
        _run_jobs(plan, listener, started)
    finally:
        rows = write_tables(plan)
    return rows


def begin(plan: Plan) -> None:
    """Mark the folder as changing, and note what later commands must know about this run."""
    plan.store.mark_unfinished()
    notes = RunNotes.read(plan.store.folder)
    added = [metric.name for metric in plan.evaluation.added]
    metrics = dict.fromkeys([*notes.metrics, *added])
    data = str(plan.data.resolve()) if plan.data else None
    replace(notes, data=data, metrics=list(metrics)).write(plan.store.folder)


def _run_jobs(plan: Plan, listener: Listener, started: Sequence[Worker]) -> None:
    """Run the jobs, and store each outcome as soon as its job ends."""
    left = len(plan.evaluations) + len(plan.jobs)
    with closing(_finished_jobs(plan, started)) as finished:
        for job, outcomes in finished:
            for outcome in outcomes:
                if not isinstance(job, Job):
                    plan.store.rewrite(outcome.record)  # new figures for scores that are stored
                elif outcome.labels is None:
                    plan.store.write(outcome)
                else:
                    write_part(plan.store.folder, outcome, job.part)  # the scores of only some channels
            listener.finished(job, outcomes)
            left -= 1
    if left:
        listener.out_of_time(left)


def _finished_jobs(plan: Plan, started: Sequence[Worker]) -> Generator[tuple[AnyJob, list[Outcome]], None, None]:
    """Run the jobs in this process, on a cluster or in local workers, and yield each as it ends."""
    options = plan.options
    deadline = math.inf if options.time_limit is None else time.monotonic() + 60 * options.time_limit
    jobs: list[AnyJob] = [*plan.evaluations, *plan.jobs]
    if options.debug:
        for job in jobs:
            if time.monotonic() < deadline:
                yield job, work(job)
    elif options.ray:
        # Evaluations run here, because the stored scores are on this machine.
        yield from run_locally(plan.evaluations, Limits.of(options), deadline, started)
        if plan.jobs:
            yield from run_on_ray(plan.jobs, options.ray, options.ray_gpus, deadline)
    else:
        yield from run_locally(jobs, Limits.of(options), deadline, started)


def write_tables(plan: Plan) -> pd.DataFrame:
    """Write results.csv and leaderboard.csv from the records, and return the rows."""
    store = plan.store
    with FileLock(store.folder / ".lock"):  # shards may share a folder
        for outcome in joined_results([store.folder]):
            if outcome.record.status == "ok":
                store.write(outcome)
                remove_parts(store.folder, outcome.record)
        stored_rows = [record.row() for record in store.records()]
        rows = from_rows(_current_rows(plan, stored_rows), plan.suite.name)
        write_results(store.folder / "results.csv", rows)
        store.mark_finished()
        if rows.empty:
            (store.folder / "leaderboard.csv").unlink(missing_ok=True)
        else:
            write_table(store.folder / "leaderboard.csv", leaderboard(Ranking.of(Results(rows))))
    return rows


def _current_rows(plan: Plan, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leave out the rows of a series that has since changed, or left a private suite. Their records stay on disk."""
    series = plan.series
    if plan.suite.follows_its_folder:
        entries = plan.suite.entries(plan.options.data)
        series = {entry.name: CurrentSeries(plan.suite, entry) for entry in entries} | plan.series
        present = {(entry.dataset, entry.name) for entry in entries}
        rows = [row | {"suite_size": len(entries)} for row in rows if (row["dataset"], row["series"]) in present]

    def has_changed(row: dict[str, Any]) -> bool:
        return row["series"] in series and bool(series[row["series"]].change_since(row))

    return [row for row in rows if not has_changed(row)]
