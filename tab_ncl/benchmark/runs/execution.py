"""Carrying out a plan: run its jobs, store each result as it comes, and write the tables."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd
from filelock import FileLock

from tab_ncl.benchmark.results.ranking import leaderboard
from tab_ncl.benchmark.results.rows import from_rows, write_results
from tab_ncl.benchmark.results.tables import write_table
from tab_ncl.benchmark.runs.cluster import run_on_ray
from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.runs.local import Worker, run_locally
from tab_ncl.benchmark.runs.parts import joined, remove_parts, write_part
from tab_ncl.benchmark.runs.plan import Plan
from tab_ncl.benchmark.runs.records import Outcome, Store
from tab_ncl.benchmark.runs.worker import work
from tab_ncl.benchmark.suites.base import Suite


class Listener:
    """Hears how a run goes. This one only warns of what went wrong."""

    keeps_results = False
    """Whether results go to results/SUITE if no folder is given, and not to a temporary one."""

    def planned(self, plan: Plan) -> None:
        pass

    def finished(self, job: Job, outcomes: list[Outcome]) -> None:
        for detector, outcome in {each.record.detector: each for each in outcomes if each.record.error}.items():
            warn(f"{detector} on {job.entry.name}: {outcome.record.error}\n{outcome.frames}".rstrip(), stacklevel=1)

    def counted(self, series: Iterator[Any], total: int) -> Iterator[Any]:
        """For work on each series that is no job, such as evaluating stored scores."""
        return series

    def out_of_time(self, jobs_left: int) -> None:
        warn(f"The time limit left {jobs_left} job(s) undone; run this again to go on.", stacklevel=1)


def execute(plan: Plan, listener: Listener, started: Sequence[Worker] = ()) -> pd.DataFrame:
    """The rows of results.csv, which is written even if the run is interrupted."""
    plan.store.folder.mkdir(parents=True, exist_ok=True)
    try:
        if plan.jobs:
            _run_jobs(plan, listener, started)
    finally:
        results = write_tables(plan.store, plan.suite, plan.data_digests, plan.options.data)
    return results


def _run_jobs(plan: Plan, listener: Listener, started: Sequence[Worker]) -> None:
    options, left = plan.options, len(plan.jobs)
    deadline = math.inf if options.time_limit is None else time.monotonic() + 60 * options.time_limit
    if options.debug:
        finished = ((job, work(job)) for job in plan.jobs if time.monotonic() < deadline)
    elif options.ray:
        finished = run_on_ray(plan.jobs, options.ray, options.ray_gpus, deadline)
    else:
        finished = run_locally(plan.jobs, options.jobs, deadline, started)
    with closing(finished):
        for job, outcomes in finished:
            for outcome in outcomes:
                if outcome.labels is None:
                    plan.store.write(outcome)
                else:
                    write_part(plan.store.folder, outcome, job.part)
            listener.finished(job, outcomes)
            left -= 1
    if left:
        listener.out_of_time(left)


def write_tables(store: Store, suite: Suite, data_digests: dict[str, str], data: Path | None) -> pd.DataFrame:
    """Records on a series that has since changed, or left a private suite, stay on disk but not in the tables."""
    with FileLock(store.folder / ".lock"):  # shards may share a folder
        for outcome in joined([store.folder]):
            if outcome.record.status == "ok":
                store.write(outcome)
                remove_parts(store.folder, outcome.record)
        rows = [record.row() for record in store.records()]
        if suite.follows_its_folder:
            now = {
                (each.dataset, each.name, data_digests.get(each.name) or suite.digest(each))
                for each in suite.entries(data)
            }
            rows = [
                row | {"suite_size": len(now)}
                for row in rows
                if (row["dataset"], row["series"], row["data_digest"]) in now
            ]
        results = from_rows(
            (row for row in rows if data_digests.get(row["series"]) in (None, row["data_digest"])), suite.name
        )
        write_results(store.folder / "results.csv", results)
        if results.empty:
            (store.folder / "leaderboard.csv").unlink(missing_ok=True)
        else:
            write_table(store.folder / "leaderboard.csv", leaderboard(results))
    return results
