"""Showing a run: what was found, a progress bar, the failures, and the table."""

from collections.abc import Iterator
from typing import Any, Self

import pandas as pd
from rich.progress import MofNCompleteColumn, Progress

from tab_ncl.benchmark.results.ranking import leaderboard
from tab_ncl.benchmark.results.tables import mixture, show_columns
from tab_ncl.benchmark.runs.execution import Listener
from tab_ncl.benchmark.runs.job import Job
from tab_ncl.benchmark.runs.plan import Plan
from tab_ncl.benchmark.runs.records import Outcome
from tab_ncl.cli.output import console, note, show_frame

OUT_OF_TIME = 3


def show_leaderboard(results: pd.DataFrame) -> None:
    if len(results):
        board = leaderboard(results)
        show_frame(board[show_columns(board)])
        if mixed := mixture(results):
            print(mixed)


class Printer(Listener):
    keeps_results = True
    plan: Plan

    def __init__(self, brief: bool = False) -> None:
        """If `brief`, a detector that fails gets one line, however many series it fails on."""
        self.brief = brief
        self.bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console(True))
        self.failures, self.jobs_left = 0, 0
        self.said: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def planned(self, plan: Plan) -> None:
        self.plan, selection = plan, plan.selection
        share = f"; this shard has {len(plan.data_digests)}" * (plan.options.shard[1] > 1)
        synthetic = " (synthetic)" * (plan.suite.name == "demo")
        note(f"{plan.suite.name}{synthetic}: found {len(selection.entries)} of {selection.wanted} series{share}.")
        missing = {task.record.key for job in plan.jobs for task in job.tasks}
        note(f"{len(missing)} results to compute, {plan.reused} already stored.")
        if plan.jobs and not plan.options.dry_run:
            self.bar.add_task("Scoring", total=len(plan.jobs))
            if not plan.options.debug:  # the bar would take the terminal from a debugger
                self.bar.start()

    def finished(self, job: Job, outcomes: list[Outcome]) -> None:
        reported = self.said if self.brief else set()
        for task, outcome in zip(job.tasks, outcomes, strict=True):
            record = outcome.record
            failed = record.status == "failed" and bool(record.error)
            self.failures += failed
            for remark in (remark for remark in outcome.notes if remark not in self.said):
                self.said.add(remark)
                self._say(f"{record.series}, and any file like it: {remark}")
            if record.detector not in reported and (failed or record.flag):
                reported.add(record.detector)
                problem = f"scores flagged {record.flag}" if record.flag else record.error
                if failed and not self.brief:
                    frames = [outcome.frames] if outcome.frames and outcome.frames not in self.said else []
                    self.said.update(frames)
                    problem = "\n".join([problem, *frames, f"  {task.reproduce} --debug"])
                self._say(f"{record.detector} on {record.series}: {problem}")
        self.bar.advance(self.bar.task_ids[0])

    def counted(self, series: Iterator[Any], total: int) -> Iterator[Any]:
        self.bar.start()
        yield from self.bar.track(series, total, description="Smoothing")

    def out_of_time(self, jobs_left: int) -> None:
        self.jobs_left = jobs_left

    def conclude(self, table: pd.DataFrame) -> int:
        """Show what `run` returned, and give the exit code."""
        if self.plan.options.dry_run:
            self._show_estimate(table.to_dict("records")[0])
            return 0
        show_leaderboard(table)
        note(f"Results are in {self.plan.store.folder}.")
        if self.failures:
            note(f"{self.failures} result(s) failed. Running the same command again retries only those.")
        if self.jobs_left:
            note(f"The time limit left {self.jobs_left} job(s) undone. Running the same command again goes on.")
        return 1 if self.failures else OUT_OF_TIME * bool(self.jobs_left)

    def _say(self, text: str) -> None:
        self.bar.console.print(text, soft_wrap=True)

    def _show_estimate(self, found: dict[str, float]) -> None:
        options = self.plan.options
        budget = "the cache is off" if options.no_cache else f"budget {options.cache_gb:g} GB"
        print(f"series: {found['series']:,}")
        print(f"windows: {found['windows']:,}")
        print(f"cache bytes: {found['cache_bytes']:,} ({budget})")
        print(
            f"estimated time: {found['seconds']:,.0f} s of backbone work on {options.jobs} worker(s), from a cold cache"
        )
