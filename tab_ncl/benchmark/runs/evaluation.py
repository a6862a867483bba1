"""Applying metrics to scores, whether those are new or stored. No detector runs here."""

from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter

from tab_ncl.benchmark.metrics.metric import Evaluator, FromPass, Metric
from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.metrics.ties import suspicion
from tab_ncl.benchmark.results.commands import OUR_METRICS
from tab_ncl.benchmark.results.records import UNSCORABLE, Outcome, Record
from tab_ncl.benchmark.results.store import Store, whole_scores
from tab_ncl.benchmark.suites.base import Entry, Series, Suite
from tab_ncl.errors import TabNclError, describe, users_frames
from tab_ncl.files import array_digest


@dataclass(frozen=True)
class Evaluation:
    """The metrics that a result is to have.

    Attributes:
        protocol: The suite's protocol, whose metrics every result has.
        added: Further metrics, which the user asked for.
        by_reference: Whether the benchmark's own code computes the metrics that it has, in place of ours.
    """

    protocol: Protocol
    added: tuple[Metric, ...] = ()
    by_reference: bool = False

    @property
    def metrics(self) -> list[Metric]:
        """The protocol's metrics, and then the added ones."""
        by_name = {metric.name: metric for metric in (*self.protocol.metrics, *self.added)}
        if self.by_reference:
            by_name |= {metric.name: metric for metric in self.protocol.reference}
        return list(by_name.values())

    @property
    def metrics_by(self) -> str:
        """Whose code computes the metrics, as the column `metrics_by` names it."""
        return self.protocol.name if self.by_reference else OUR_METRICS

    def as_for(self, record: Record) -> "Evaluation":
        """Return this evaluation, set to use the code (ours or the benchmark's) that computed the record's figures."""
        return replace(self, by_reference=record.provenance["metrics_by"] != OUR_METRICS)

    def missing(self, record: Record) -> list[Metric]:
        """Return the metrics that the record lacks, or has in another version."""
        if record.provenance["metrics_by"] != self.metrics_by:
            return self.metrics
        return [metric for metric in self.metrics if record.metric_versions.get(metric.name) != metric.stamp]

    def apply(self, outcome: Outcome, evaluator: Evaluator, debug: bool = False) -> None:
        """Compute the metrics that the outcome's record lacks, and put the figures into that record.

        A metric that crashes leaves an error in the record, or raises if `debug`. The scores and other figures stay.
        """
        assert outcome.scores is not None
        record = outcome.record
        started = perf_counter()
        missing = self.missing(record)
        record.error = ""
        # Our own metrics share one pass over the scores. Each plugin's metric runs alone, and so fails alone.
        built_in = [metric for metric in missing if isinstance(metric.compute, FromPass)]
        _add_figures(outcome, built_in, evaluator, debug)
        for metric in missing:
            if metric not in built_in:
                _add_figures(outcome, [metric], evaluator, debug)
        record.timings.setdefault("metric_seconds", perf_counter() - started)
        record.provenance |= {
            "buffer": evaluator.buffer,
            "labels_digest": array_digest(evaluator.labels),
            "metrics_by": self.metrics_by,
        }
        record.status = "ok"
        record.flag = suspicion(outcome.scores)


def _add_figures(outcome: Outcome, metrics: list[Metric], evaluator: Evaluator, debug: bool) -> None:
    """Replace the record's figures for these metrics. If they cannot be computed, record the error instead."""
    assert outcome.scores is not None
    record = outcome.record
    for metric in metrics:
        record.metrics.pop(metric.name, None)
        record.metric_versions.pop(metric.name, None)
    try:
        record.metrics |= evaluator.figures(outcome.scores, metrics)
    except Exception as error:  # a plugin may raise anything
        if debug:
            raise
        record.error = describe(error)
        if not isinstance(error, TabNclError):
            record.error = f"The metric {metrics[0].name} failed with {record.error}"
        outcome.frames = users_frames(error)
    else:
        record.metric_versions |= {metric.name: metric.stamp for metric in metrics}


def evaluator_for(series: Series, protocol: Protocol) -> Evaluator:
    """Return an evaluator of scores against the labels of the series' scored span, with the protocol's buffer."""
    return Evaluator(series.scored_labels, protocol.buffer(series.values, series.scored_labels))


def on_series(record: Record, series: Series) -> Record:
    """Return a copy of the record, with the series' digests and scored span, and without figures or timings."""
    key = replace(record.key, input_digest=series.input_digest)
    provenance = record.provenance | series.span | {"labels_digest": series.labels_digest}
    return replace(record, key=key, provenance=provenance, metrics={}, metric_versions={}, timings={})


@dataclass(frozen=True)
class EvaluationJob:
    """A job that evaluates the stored scores of one series again, for a new metric or for corrected labels.

    Attributes:
        suite: The suite that the series belongs to.
        entry: The series.
        data_digest: The digest of the series' file as it is now.
        folder: The run's folder, which holds the scores.
        records: Each stored record, with the metrics that it is to have. The values that were scored are unchanged.
        debug: Whether a metric's crash is raised, and not recorded.
    """

    suite: Suite
    entry: Entry
    data_digest: str
    folder: Path
    records: list[tuple[Record, Evaluation]]
    debug: bool = False
    owner = ""
    device = "cpu"

    def run(self) -> list[Outcome]:
        """Return an outcome for each record. The outcomes hold no scores, since those are stored already."""
        series = self.suite.load(self.entry)
        evaluator = evaluator_for(series, self.suite.protocol) if series.scorable else None
        outcomes = []
        for stored, evaluation in self.records:
            _, scores_path = Store(self.folder).paths(stored)
            scores = whole_scores(stored, scores_path)
            if scores is None:
                outcomes.append(Outcome(replace(stored, error="Its scores are missing or damaged; run it again.")))
                continue
            record = on_series(stored, series)
            record.provenance |= {"data_digest": self.data_digest, "suite_version": self.suite.version}
            record.timings = stored.timings
            outcome = Outcome(record, scores)
            if evaluator is None:
                record.status = "unscorable"
                record.error = UNSCORABLE
                record.flag = ""
            else:
                has_same_labels = stored.provenance["labels_digest"] in ("", series.labels_digest)
                if has_same_labels and stored.provenance["buffer"] == evaluator.buffer:
                    record.metrics = dict(stored.metrics)
                    record.metric_versions = dict(stored.metric_versions)
                evaluation.apply(outcome, evaluator, self.debug)
            outcomes.append(replace(outcome, scores=None))
        return outcomes

    def failed(self, error: str) -> list[Outcome]:
        """Return the job's outcomes if it could not run: each record, with that error."""
        return [Outcome(replace(record, error=error)) for record, _ in self.records]
