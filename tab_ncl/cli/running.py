"""Showing a run: what was found, a progress bar, the failures, and the table."""

from contextlib import closing

import pandas as pd
from filelock import FileLock
from rich.progress import MofNCompleteColumn, Progress

from tab_ncl.cli.output import console, note, show_table
from tab_ncl.leaderboard.results import from_rows, write_results
from tab_ncl.leaderboard.standings import leaderboard
from tab_ncl.leaderboard.tables import show_columns, write_table
from tab_ncl.runs.cluster import run_on_ray
from tab_ncl.runs.local import run_locally
from tab_ncl.runs.options import Options
from tab_ncl.runs.plan import Plan, make_plan


def run(options: Options) -> int:
    plan = make_plan(options)
    selection = plan.selection
    share = f"; this shard has {len(selection.entries)}" * (options.shard[1] > 1)
    synthetic = " (synthetic)" * (plan.suite.name == "demo")
    note(f"{plan.suite.name}{synthetic}: found {selection.found} of {selection.wanted} series{share}.")
    note(f"{sum(len(job.tasks) for job in plan.jobs)} results to compute, {plan.reused} already stored.")
    if options.dry_run:
        _show_estimate(plan, options)
        return 0
    plan.store.folder.mkdir(parents=True, exist_ok=True)
    try:
        failures = _execute(plan, options)
    finally:
        board = _write_tables(plan)
    if board is not None:
        show_leaderboard(board)
    note(f"Results are in {plan.store.folder}.")
    if failures:
        note(f"{failures} result(s) failed. Running the same command again retries only those.")
    return int(failures > 0)


def show_leaderboard(board: pd.DataFrame) -> None:
    columns = show_columns(board)
    show_table(columns, board[columns].itertuples(index=False))


def _execute(plan: Plan, options: Options) -> int:
    if not plan.jobs:
        return 0
    finished = (
        run_on_ray(plan.jobs, options.ray, options.ray_gpus) if options.ray else run_locally(plan.jobs, options.jobs)
    )
    failures = 0
    with (
        closing(finished),
        Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console(True)) as bar,
    ):
        progress = bar.add_task("Scoring", total=len(plan.jobs))
        for job, outcomes in finished:
            reported = set()
            for task, outcome in zip(job.tasks, outcomes, strict=True):
                plan.store.write(outcome)
                record = outcome.record
                failures += record.status == "failed"
                if record.detector not in reported and (record.status == "failed" or record.flag):
                    reported.add(record.detector)
                    problem = f"scores flagged {record.flag}" if record.flag else f"{record.error}\n  {task.reproduce}"
                    bar.console.print(f"{record.detector} on {record.series}: {problem}", soft_wrap=True)
            bar.advance(progress)
    return failures


def _write_tables(plan: Plan) -> pd.DataFrame | None:
    folder = plan.store.folder
    with FileLock(folder / ".lock"):  # shards may share a folder
        results = from_rows((record.row() for record in plan.current_records()), plan.suite.name)
        write_results(folder / "results.csv", results)
        if results.empty:
            return None
        board = leaderboard(results)
        write_table(folder / "leaderboard.csv", board)
    return board


def _show_estimate(plan: Plan, options: Options) -> None:
    from tab_ncl.runs.estimate import estimate

    found = estimate(plan, options.jobs)
    budget = "the cache is off" if options.no_cache else f"budget {options.cache_gb:g} GB"
    print(f"series: {found.series:,}")
    print(f"windows: {found.windows:,}")
    print(f"cache bytes: {found.cache_bytes:,} ({budget})")
    print(f"estimated time: {found.seconds:,.0f} s of backbone work on {options.jobs} worker(s), from a cold cache")
