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
from tab_ncl.benchmark.runs.parts import joined, remove_parts, write_part
from tab_ncl.benchmark.runs.plan import Plan
from tab_ncl.benchmark.runs.worker import AnyJob, work
from tab_ncl.benchmark.suites.current import CurrentSeries


class Listener:
    """Hears how a run goes. This one only warns of what went wrong."""

    keeps_results = False
    """Whether results go to results/SUITE if no folder is given, and not to a temporary one."""

    def planned(self, plan: Plan) -> None:
        pass

    def finished(self, job: AnyJob, outcomes: list[Outcome]) -> None:
        for detector, outcome in {each.record.detector: each for each in outcomes if each.record.error}.items():
            warn(f"{detector} on {job.entry.name}: {outcome.record.error}\n{outcome.frames}".rstrip(), stacklevel=1)

    def counted(self, series: Iterator[Any], total: int) -> Iterator[Any]:
        """Yield the items of some work on each series that is no job, such as smoothing stored scores."""
        return series

    def out_of_time(self, jobs_left: int) -> None:
        warn(f"The time limit left {jobs_left} job(s) undone; run this again to go on.", stacklevel=1)


def execute(plan: Plan, listener: Listener, started: Sequence[Worker] = ()) -> pd.DataFrame:
    """Return the rows of results.csv, which is written even if the run is interrupted."""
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
    metrics = dict.fromkeys([*notes.metrics, *(metric.name for metric in plan.evaluation.added)])
    data = str(plan.data.resolve()) if plan.data else None
    replace(notes, data=data, metrics=list(metrics)).write(plan.store.folder)


def _run_jobs(plan: Plan, listener: Listener, started: Sequence[Worker]) -> None:
    left = len(plan.evaluations) + len(plan.jobs)
    with closing(_finished_jobs(plan, started)) as finished:
        for job, outcomes in finished:
            for outcome in outcomes:
                if not isinstance(job, Job):
                    plan.store.rewrite(outcome.record)
                elif outcome.labels is None:
                    plan.store.write(outcome)
                else:
                    write_part(plan.store.folder, outcome, job.part)
            listener.finished(job, outcomes)
            left -= 1
    if left:
        listener.out_of_time(left)


def _finished_jobs(plan: Plan, started: Sequence[Worker]) -> Generator[tuple[AnyJob, list[Outcome]], None, None]:
    options = plan.options
    deadline = math.inf if options.time_limit is None else time.monotonic() + 60 * options.time_limit
    jobs: list[AnyJob] = [*plan.evaluations, *plan.jobs]
    if options.debug:
        yield from ((job, work(job)) for job in jobs if time.monotonic() < deadline)
    elif options.ray:  # the stored scores are on this machine
        yield from run_locally(plan.evaluations, Limits.of(options), deadline, started)
        yield from run_on_ray(plan.jobs, options.ray, options.ray_gpus, deadline) if plan.jobs else ()
    else:
        yield from run_locally(jobs, Limits.of(options), deadline, started)


def write_tables(plan: Plan) -> pd.DataFrame:
    """Write results.csv and leaderboard.csv from the records, and return the rows."""
    store = plan.store
    with FileLock(store.folder / ".lock"):  # shards may share a folder
        for outcome in joined([store.folder]):
            if outcome.record.status == "ok":
                store.write(outcome)
                remove_parts(store.folder, outcome.record)
        rows = from_rows(_current(plan, [record.row() for record in store.records()]), plan.suite.name)
        write_results(store.folder / "results.csv", rows)
        store.mark_finished()
        if rows.empty:
            (store.folder / "leaderboard.csv").unlink(missing_ok=True)
        else:
            write_table(store.folder / "leaderboard.csv", leaderboard(Ranking.of(Results(rows))))
    return rows


def _current(plan: Plan, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leave out the rows of a series that has since changed, or left a private suite. Their records stay on disk."""
    series = plan.series
    if plan.suite.follows_its_folder:
        entries = plan.suite.entries(plan.options.data)
        series = {entry.name: CurrentSeries(plan.suite, entry) for entry in entries} | plan.series
        present = {(entry.dataset, entry.name) for entry in entries}
        rows = [row | {"suite_size": len(entries)} for row in rows if (row["dataset"], row["series"]) in present]
    return [row for row in rows if row["series"] not in series or not series[row["series"]].change_since(row)]
