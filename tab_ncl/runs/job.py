"""Running one job: fit each detector, score those that can share a backbone pass together, and evaluate."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from tab_ncl.detectors import Detector
from tab_ncl.detectors.backed import BackedDetector
from tab_ncl.detectors.error import ErrorDetector, score_together
from tab_ncl.detectors.inputs import as_matrix
from tab_ncl.detectors.registry import create
from tab_ncl.errors import describe
from tab_ncl.metrics.protocols import UNTIED, suspicion, untied_vus_pr
from tab_ncl.runs.plan import Job
from tab_ncl.runs.records import Outcome
from tab_ncl.suites.base import Series


@dataclass
class _Work:
    outcome: Outcome
    detector: Detector


def run_job(job: Job, series: Series | None = None) -> list[Outcome]:
    """Never raises: whatever goes wrong becomes the error of the records that it affects."""
    try:
        series = series or job.suite.load(job.entry)
        span = {"span_start": series.scored_from, "span_end": len(series.values)}
        outcomes = [Outcome(replace(task.record, provenance=task.record.provenance | span)) for task in job.tasks]
        if not series.scorable:
            reason = "The scored span needs both normal and anomalous labels."
            return [Outcome(replace(outcome.record, status="unscorable", error=reason)) for outcome in outcomes]
        _score_all(job, series, outcomes)
        _evaluate_all(job, series, outcomes)
    except Exception as error:
        return job.failed(describe(error))
    return outcomes


@contextmanager
def _attempt(*outcomes: Outcome) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for outcome in outcomes:
            outcome.record.error, outcome.scores = describe(error), None


def clock(detector: Detector) -> float:
    """Seconds, on a clock that stops while weights load and charges cached encodings their first cost."""
    return perf_counter() + (detector.encoder.adjustment if isinstance(detector, BackedDetector) else 0)


def pass_key(detector: Detector) -> Hashable:
    """Detectors with equal keys see the same windows through the same backbone."""
    return (detector.encoder.identity, detector.layout) if isinstance(detector, ErrorDetector) else id(detector)


def _score_all(job: Job, series: Series, outcomes: list[Outcome]) -> None:
    train, values = as_matrix(series.values[: series.train_length]), as_matrix(series.values[series.scored_from :])
    passes = defaultdict(list)
    for task, outcome in zip(job.tasks, outcomes, strict=True):
        with _attempt(outcome):
            detector = create(task.name, **task.params)
            if isinstance(detector, BackedDetector):
                detector.encoder.cache = job.cache
            started = clock(detector)
            detector.fit_in_place(train)
            outcome.record.timings = {"fit_seconds": clock(detector) - started}
            passes[pass_key(detector)].append(_Work(outcome, detector))
    for group in passes.values():
        with _attempt(*(work.outcome for work in group)):
            _score_pass(group, values)


def _score_pass(group: list[_Work], values: np.ndarray) -> None:
    leader = group[0].detector
    sharing = [work.detector for work in group if isinstance(work.detector, ErrorDetector)]
    started = clock(leader)
    scores = score_together(sharing, values) if sharing else [leader.decision_function(values)]
    own = [detector.own_seconds for detector in sharing] or [0.0]
    shared = clock(leader) - started - sum(own)
    for work, own_scores, own_seconds in zip(group, scores, own, strict=True):
        work.outcome.record.timings["score_seconds"] = shared + own_seconds  # what it would cost alone
        with _attempt(work.outcome):
            work.outcome.scores = work.detector.checked(own_scores)


def _evaluate_all(job: Job, series: Series, outcomes: list[Outcome]) -> None:
    evaluate = job.suite.evaluator(series, job.reference_metrics)
    for outcome in outcomes:
        if outcome.scores is not None:
            with _attempt(outcome):
                record, started = outcome.record, perf_counter()
                record.metrics = evaluate(outcome.scores)
                record.metrics[UNTIED] = untied_vus_pr(evaluate, outcome.scores, record.metrics["VUS-PR"])
                record.timings["metric_seconds"] = perf_counter() - started
                record.provenance["buffer"] = evaluate.buffer
                record.status, record.flag = "ok", suspicion(outcome.scores)
