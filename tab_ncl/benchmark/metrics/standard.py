"""The metrics that are the same under any protocol. Each is registered, so any run can ask for it with --metric."""

from collections.abc import Callable

import numpy as np

from tab_ncl.benchmark.metrics import sweeps
from tab_ncl.benchmark.metrics.affiliation import Affiliation
from tab_ncl.benchmark.metrics.metric import FromPass, Metric, Pass
from tab_ncl.benchmark.metrics.points import point_metrics

NEGLIGIBLE = 0.02  # on a scale from 0 to 1; settings that should not matter move a suite's mean by this much


def unit_metric(name: str, prepare: Callable[[np.ndarray, int], Pass], summary: str) -> Metric:
    """Return a metric from 0 to 1 that is one of the figures of a pass."""
    return Metric(name=name, compute=FromPass(prepare, name), summary=summary, limits=(0, 1), negligible=NEGLIGIBLE)


def _point_pass(labels: np.ndarray, buffer: int) -> Pass:
    return lambda scores, ascending: point_metrics(scores, ascending, labels)


def _threshold_pass(labels: np.ndarray, buffer: int) -> Pass:
    """Return the function that gives TSB-AD's four F-scores of events and ranges, each at its best threshold."""
    affiliation = Affiliation(labels)

    def figures(scores: np.ndarray, ascending: np.ndarray) -> dict[str, float]:
        heights = sweeps.heights(scores)
        return {
            "PA-F1": sweeps.point_adjusted_f1(heights, labels),
            "Event-based-F1": sweeps.event_f1(heights, labels),
            "R-based-F1": sweeps.range_f1(heights, labels),
            "Affiliation-F": affiliation.best_f(heights),
        }

    return figures


AUC_PR = unit_metric("AUC-PR", _point_pass, "The average precision over single rows.")
AUC_ROC = unit_metric("AUC-ROC", _point_pass, "The chance that an anomalous row scores above a normal one.")
STANDARD_F1 = unit_metric("Standard-F1", _point_pass, "The F1 over single rows, at the best threshold.")
PA_F1 = unit_metric("PA-F1", _threshold_pass, "The best F1 if one flag in an anomaly counts for all of its rows.")
EVENT_F1 = unit_metric("Event-based-F1", _threshold_pass, "The best F1 of recall over events and precision over rows.")
RANGE_F1 = unit_metric("R-based-F1", _threshold_pass, "The best F1 of precision and recall over ranges.")
AFFILIATION_F = unit_metric("Affiliation-F", _threshold_pass, "The best F1 by the distance from flags to anomalies.")
