"""Running one job: fit each detector, score those that can share a backbone pass together, and evaluate."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from time import perf_counter
from traceback import format_exception
from warnings import catch_warnings

import numpy as np

from tab_ncl.benchmark.results.key import as_cell
from tab_ncl.benchmark.results.records import UNSCORABLE, Outcome
from tab_ncl.benchmark.runs.evaluation import evaluator_for, on_series
from tab_ncl.benchmark.runs.job import Job, Task
from tab_ncl.benchmark.runs.machine import machine
from tab_ncl.benchmark.suites.base import Series
from tab_ncl.catalog.registry import create
from tab_ncl.detectors import Method
from tab_ncl.detectors.fit import Fit, checked_scores
from tab_ncl.detectors.inputs import as_matrix
from tab_ncl.detectors.rows import Rows
from tab_ncl.detectors.stream import Stream
from tab_ncl.errors import TabNclError, describe, users_frames

_WARM_UP_ROWS = 1024  # enough for most detectors' windows, and quick
# What this process has done already, and need not do for each series.
_warmed_up: set[str] = set()
_checked_plugins: set[str] = set()


@dataclass
class _Fitted:
    """A fitted detector, with the outcome that its scores will go into."""

    outcome: Outcome
    fit: Fit


def run_job(job: Job, series: Series | None = None) -> list[Outcome]:
    """Score one series with the job's detectors.

    Unless the job is being debugged, whatever goes wrong becomes the error of the records that it affects.
    """
    try:
        series = series or job.suite.load(job.entry)
        outcomes = [Outcome(on_series(task.record, series), notes=series.notes) for task in job.tasks]
        if not series.scorable:
            return [Outcome(replace(each.record, status="unscorable", error=UNSCORABLE)) for each in outcomes]
        own_code = job.tasks[0].spec.own_code
        with own_code.running() if own_code else nullcontext():
            _score_all(job, series, outcomes)
        evaluator = evaluator_for(series, job.suite.protocol)
        for outcome in outcomes:
            outcome.record.provenance["machine"] = machine()
            if own_code:
                outcome.record.provenance["sources"] = as_cell(own_code.file_digests())
            if outcome.scores is None:
                continue
            if job.part.out_of == 1:
                job.evaluation.apply(outcome, evaluator, job.debug)
            else:  # the parts are evaluated once they have been joined
                outcome.labels = series.scored_labels
                outcome.record.provenance["buffer"] = evaluator.buffer
                outcome.record.metric_versions = {metric.name: "" for metric in job.evaluation.added}
    except Exception as error:
        if job.debug:
            raise
        return job.failed(describe(error))
    return outcomes


@contextmanager
def _attempt(job: Job, *outcomes: Outcome) -> Iterator[None]:
    """Record a crash in these outcomes, and go on with the others."""
    try:
        yield
    except Exception as error:
        if job.debug:
            raise
        for outcome in outcomes:
            outcome.record.error = describe(error)
            outcome.record.traceback = "".join(format_exception(error))
            outcome.scores = None
            outcome.frames = users_frames(error)


def _clock(method: Method) -> float:
    """Return seconds, on a clock that stops while weights load and charges cached encodings their first cost."""
    return perf_counter() + (method.encoder.adjustment if method.encoder else 0)


def _warm_up(task: Task, train: np.ndarray, values: np.ndarray) -> dict[str, float]:
    """Run someone else's detector on a few rows, once in each process, and return the timing to record, if any.

    Many detectors compile code in their first call. This keeps that time out of the first series' timings.
    """
    configuration = task.record.key.configuration
    if task.spec.backbone or not task.spec.owner or configuration in _warmed_up:
        return {}
    _warmed_up.add(configuration)
    started = perf_counter()
    with suppress(Exception), catch_warnings(action="ignore"):  # what is wrong with it shows on the whole series
        create(task.spec, **task.params).fit(train[:_WARM_UP_ROWS]).decision_function(values[:_WARM_UP_ROWS])
    return {"warm_up_seconds": perf_counter() - started}


def _require_as_planned(task: Task, weights: str) -> None:
    """Fail if this process has other code or weights than the task's key names."""
    if weights != task.record.key.weights:
        raise TabNclError(f"This worker has the weights {weights}, but the run began with {task.record.key.weights}.")
    for plugin in task.spec.plugins:
        if plugin.stamp not in _checked_plugins and plugin.stamp_on_disk() != plugin.stamp:
            raise TabNclError(f"The source of {plugin.package} has changed since it was imported; start the run anew.")
        _checked_plugins.add(plugin.stamp)


def _score_all(job: Job, series: Series, outcomes: list[Outcome]) -> None:
    """Fit each of the job's detectors, score the series, and put the scores or the error into each one's outcome."""
    training, values = job.perturbation.applied(series, job.entry.name)
    train = Rows.for_training(as_matrix(training))
    train_start = series.train_length - len(training) - series.scored_from
    rows = Rows(as_matrix(values[series.scored_from :]), train.standardiser, train_start)
    passes = defaultdict(list)
    for task, outcome in zip(job.tasks, outcomes, strict=True):
        with _attempt(job, outcome):
            fit = _fit(job, task, outcome, train, rows)
            passes[fit.method.pass_key].append(_Fitted(outcome, fit))
    while passes:  # popped, so that each pass's fits are freed before the next
        _, group = passes.popitem()
        with _attempt(job, *(each.outcome for each in group)):
            _score_pass(job, group, rows)


def _fit(job: Job, task: Task, outcome: Outcome, train: Rows, rows: Rows) -> Fit:
    """Fit one task's detector on the training rows, and note its timings and device in the outcome's record."""
    detector = create(task.spec, **task.params)
    method = detector.method_
    record = outcome.record
    if method.encoder:
        method.encoder.cache = job.cache
    made_with = method.provenance()
    if not job.debug:
        _require_as_planned(task, made_with.get("weights", ""))
        record.timings |= _warm_up(task, train.values, rows.values)
    started = _clock(method)
    fit = Fit.of(method, train)
    record.timings["fit_seconds"] = _clock(method) - started
    detector.stream_ = Stream(fit, train)
    record.provenance["device"] = made_with.get("device", "")
    record.provenance["trainable_parameters"] = method.trainable_parameters(fit.state)
    return fit


def _score_pass(job: Job, group: list[_Fitted], rows: Rows) -> None:
    """Score the rows with detectors that share one pass of a backbone, and charge each the time it would take alone."""
    leader = group[0].fit.method
    started = _clock(leader)
    scored = leader.score_pass([each.fit.state for each in group], rows, job.part.channels(rows.channels))
    shared_seconds = _clock(leader) - started - sum(seconds for _, seconds in scored)
    for each, (scores, own_seconds) in zip(group, scored, strict=True):
        each.outcome.record.timings["score_seconds"] = shared_seconds + own_seconds
        with _attempt(job, each.outcome):
            each.outcome.scores = checked_scores(each.fit.method.name, scores, len(rows))
