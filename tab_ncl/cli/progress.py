"""Showing a run: what was found, a progress bar, the failures, and the table."""

from collections.abc import Iterator
from glob import escape
from typing import Any, Self

import pandas as pd
from rich.progress import MofNCompleteColumn, Progress

from tab_ncl.benchmark.results.commands import as_command, run_options
from tab_ncl.benchmark.results.ranking import Ranking
from tab_ncl.benchmark.results.records import Outcome, Record
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.rows import from_rows
from tab_ncl.benchmark.results.tables import (
    caveats,
    describe_ranking,
    describe_unranked,
    leaderboard,
    ranked_part,
    unranked_part,
)
from tab_ncl.benchmark.runs.execution import Listener
from tab_ncl.benchmark.runs.plan import Plan
from tab_ncl.benchmark.runs.worker import AnyJob
from tab_ncl.benchmark.suites.demo import Demo
from tab_ncl.cli.output import console, note, show_frame

OUT_OF_TIME = 3  # the exit code of a run that `--time-limit` stopped


def show_ranking(ranking: Ranking) -> None:
    """Print the ranked detectors, then the unranked ones, and then what their names do not show."""
    board = leaderboard(ranking)
    if ranking.ranked:
        show_frame(ranked_part(board, ranking, with_other_metrics=True))
        note(describe_ranking(ranking))
    if ranking.obstacles:
        print(describe_unranked(ranking))
        show_frame(unranked_part(board))
    sentences = caveats(ranking.results, ranking.results.stale)
    if sentences:
        print(sentences)


def show_leaderboard(rows: pd.DataFrame) -> None:
    if len(rows):
        show_ranking(Ranking.of(Results(rows)))


class Printer(Listener):
    """Prints how a run goes. Use it in a `with` block, which ends the progress bar.

    Attributes:
        brief: Whether a detector that fails gets one line, however many series it fails on.
        failures: How many results have failed so far.
        jobs_left: How many jobs the time limit left undone.
        said: What has been printed, so that it is not repeated for each series.
    """

    keeps_results = True
    plan: Plan

    def __init__(self, brief: bool = False) -> None:
        self.brief = brief
        self.bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console(True))
        self.failures = 0
        self.jobs_left = 0
        self.said: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def planned(self, plan: Plan) -> None:
        self.plan = plan
        suite = plan.suite.name
        if isinstance(plan.suite, Demo):
            suite += " (synthetic)"
        found = f"{suite}: found {len(plan.selection.entries)} of {plan.selection.wanted} series"
        if plan.options.shard[1] > 1:
            found += f"; this shard has {len(plan.series)}"
        note(f"{found}.")
        missing = {task.record.place for job in plan.jobs for task in job.tasks}
        note(f"{len(missing)} results to compute, {len(plan.reused)} already stored.")
        if plan.evaluations:
            note(f"{sum(len(job.records) for job in plan.evaluations)} stored results are evaluated again.")
        jobs = len(plan.jobs) + len(plan.evaluations)
        if jobs and not plan.options.dry_run:
            self.bar.add_task("Scoring", total=jobs)
            if not plan.options.debug:  # the bar would take the terminal from a debugger
                self.bar.start()

    def finished(self, job: AnyJob, outcomes: list[Outcome]) -> None:
        reported = self.said if self.brief else set()
        for outcome in outcomes:
            record = outcome.record
            has_failed = record.status != "unscorable" and bool(record.error)
            if has_failed:
                self.failures += 1
            for remark in outcome.notes:
                if remark not in self.said:
                    self.said.add(remark)
                    self._say(f"{record.series}, and any file like it: {remark}")
            if record.detector not in reported and (has_failed or record.flag):
                reported.add(record.detector)
                problem = self._failure(outcome) if has_failed else f"scores flagged {record.flag}"
                self._say(f"{record.detector} on {record.series}: {problem}")
        self.bar.advance(self.bar.task_ids[-1])

    def _failure(self, outcome: Outcome) -> str:
        """Return the text of a failure: the error, its frames if they are new, and the command that raises it again."""
        lines = [outcome.record.error]
        if not self.brief:
            if outcome.frames and outcome.frames not in self.said:
                self.said.add(outcome.frames)
                lines.append(outcome.frames)
            lines.append(f"  {self._command_for(outcome.record)}")
        return "\n".join(lines)

    def _command_for(self, record: Record) -> str:
        """Return the `tsb-run` command that computes just this record again, with `--debug`."""
        given = self.plan.options
        row = from_rows([record.row()], record.suite).iloc[0]
        options = run_options([row], self.plan.data)
        options |= {"series": escape(record.series), "file_list": given.file_list, "seeds": record.key.seed + 1}
        options |= {"metrics": list(given.metrics) or None, "out": given.out, "debug": True}
        if given.device != "auto":
            options["device"] = given.device
        return as_command(options)

    def counted(self, series: Iterator[Any], total: int) -> Iterator[Any]:
        self.bar.start()
        yield from self.bar.track(series, total, description="Smoothing")

    def out_of_time(self, jobs_left: int) -> None:
        self.jobs_left = jobs_left

    def conclude(self, table: pd.DataFrame) -> int:
        """Print the table that `run` returned, and return the exit code."""
        if self.plan.options.dry_run:
            self._show_estimate(table.to_dict("records")[0])
            return 0
        show_leaderboard(table)
        note(f"Results are in {self.plan.store.folder}.")
        if self.failures:
            note(f"{self.failures} result(s) failed. Running the same command again retries only those.")
        if self.jobs_left:
            note(f"The time limit left {self.jobs_left} job(s) undone. Running the same command again goes on.")
        if self.failures:
            return 1
        return OUT_OF_TIME if self.jobs_left else 0

    def _say(self, text: str) -> None:
        self.bar.console.print(text, soft_wrap=True)

    def _show_estimate(self, found: dict[str, float]) -> None:
        options = self.plan.options
        workers = options.workers
        budget = "the cache is off" if options.no_cache else f"budget {options.cache_gb:g} GB"
        print(f"series: {found['series']:,}")
        print(f"windows: {found['windows']:,}")
        print(f"cache bytes: {found['cache_bytes']:,} ({budget})")
        print(f"estimated time: {found['seconds']:,.0f} s of backbone work on {workers} worker(s), from a cold cache")
