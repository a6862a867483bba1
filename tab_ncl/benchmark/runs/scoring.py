"""Running one job: fit each detector, score those that can share a backbone pass together, and evaluate."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from time import perf_counter
from traceback import format_exception
from warnings import catch_warnings

import numpy as np

from tab_ncl.benchmark.runs.job import Job, Task
from tab_ncl.benchmark.runs.records import UNSCORABLE, Outcome
from tab_ncl.benchmark.suites.base import Series
from tab_ncl.catalog.registry import create
from tab_ncl.detectors import Method
from tab_ncl.detectors.fit import Fit, checked
from tab_ncl.detectors.inputs import as_matrix
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.stream import Stream
from tab_ncl.errors import describe, users_frames

_WARM_UP_ROWS = 1024  # enough for most detectors' windows, and quick
_warmed_up: set[str] = set()


@dataclass
class _Work:
    outcome: Outcome
    fit: Fit


def run_job(job: Job, series: Series | None = None) -> list[Outcome]:
    """Unless the job is being debugged, whatever goes wrong becomes the error of the records that it affects."""
    try:
        series = series or job.suite.load(job.entry)
        records = [replace(task.record, provenance=task.record.provenance | series.span) for task in job.tasks]
        if not series.scorable:
            return [Outcome(replace(record, status="unscorable", error=UNSCORABLE)) for record in records]
        outcomes = [Outcome(record, notes=series.notes) for record in records]
        _score_all(job, series, outcomes)
        evaluator = job.suite.evaluator(series, job.reference_metrics)
        for outcome in (outcome for outcome in outcomes if outcome.scores is not None):
            if job.part.out_of > 1:
                outcome.labels, outcome.record.provenance["buffer"] = series.scored_labels, evaluator.buffer
            else:
                with _attempt(job, outcome):
                    outcome.evaluate(evaluator)
    except Exception as error:
        if job.debug:
            raise
        return job.failed(describe(error))
    return outcomes


@contextmanager
def _attempt(job: Job, *outcomes: Outcome) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if job.debug:
            raise
        for outcome in outcomes:
            outcome.record.error, outcome.record.traceback = describe(error), "".join(format_exception(error))
            outcome.scores, outcome.frames = None, users_frames(error)


def _clock(method: Method) -> float:
    """Seconds, on a clock that stops while weights load and charges cached encodings their first cost."""
    return perf_counter() + (method.encoder.adjustment if method.encoder else 0)


def _warm_up(task: Task, method: Method, train: np.ndarray, values: np.ndarray) -> dict[str, float]:
    """Someone else's detector first scores a few rows in each process, so that no series pays for its compiling."""
    configuration, started = task.record.provenance["configuration"], perf_counter()
    if (
        task.spec.backbone
        or type(method).__module__.startswith(("tab_ncl.methods", "tab_ncl.monitoring"))
        or configuration in _warmed_up
    ):
        return {}
    _warmed_up.add(configuration)
    with suppress(Exception), catch_warnings(action="ignore"):  # what is wrong with it shows on the whole series
        create(task.spec, **task.params).fit(train[:_WARM_UP_ROWS]).decision_function(values[:_WARM_UP_ROWS])
    return {"warm_up_seconds": perf_counter() - started}


def _score_all(job: Job, series: Series, outcomes: list[Outcome]) -> None:
    training, values = job.perturbation.applied(series, job.entry.name)
    train, start = Rows.for_training(as_matrix(training)), series.train_length - len(training) - series.scored_from
    rows, passes = Rows(as_matrix(values[series.scored_from :]), train.standardiser, start), defaultdict(list)
    for task, outcome in zip(job.tasks, outcomes, strict=True):
        with _attempt(job, outcome):
            detector = create(task.spec, **task.params)
            if encoder := (method := detector.method_).encoder:
                encoder.cache = job.cache
            warm_up = {} if job.debug else _warm_up(task, method, train.values, rows.values)
            started = _clock(method)
            detector.stream_ = Stream(fit := Fit.of(method, train), train)
            outcome.record.timings = {"fit_seconds": _clock(method) - started} | warm_up
            trained = {"trainable_parameters": method.trainable_parameters(fit.state)}
            outcome.record.provenance |= method.provenance() | trained
            passes[method.pass_key].append(_Work(outcome, fit))
    while passes:
        group = passes.popitem()[1]
        with _attempt(job, *(work.outcome for work in group)):
            _score_pass(job, group, rows)


def _score_pass(job: Job, group: list[_Work], rows: Rows) -> None:
    leader = group[0].fit.method
    started = _clock(leader)
    scored = leader.score_pass([work.fit.state for work in group], rows, job.part.channels(rows.channels))
    shared = _clock(leader) - started - sum(seconds for _, seconds in scored)
    for work, (scores, seconds) in zip(group, scored, strict=True):
        work.outcome.record.timings["score_seconds"] = shared + seconds  # what it would cost alone
        with _attempt(job, work.outcome):
            work.outcome.scores = checked(work.fit.method.name, scores, len(rows))
