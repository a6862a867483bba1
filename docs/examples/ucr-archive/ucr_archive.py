"""A plugin with a suite, the UCR archive under its own protocol, and a metric in which lower is better."""

from pathlib import Path

import numpy as np

from tab_ncl.benchmark import Entry, Metric, Protocol, Series, Suite, find_suite

TOLERANCE = 100  # rows before and after the anomaly in which the archive counts an answer as right
ALARM_QUANTILE = 0.99  # of the normal rows' scores, so that one normal row in 100 raises an alarm


def accuracy(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return 1 if the highest score is near the anomaly, and 0 if not. Rows that tie for it share the credit."""
    anomalous = np.flatnonzero(labels)
    highest = np.flatnonzero(scores == scores.max())
    is_near = (highest >= anomalous[0] - TOLERANCE) & (highest <= anomalous[-1] + TOLERANCE)
    return float(is_near.mean())


def delay(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the rows from the start of the first anomaly to the next alarm, or to the end if there is none."""
    start = labels.argmax()
    threshold = np.quantile(scores[~labels], ALARM_QUANTILE)
    alarms = np.flatnonzero(scores[start:] > threshold)
    if len(alarms) == 0:
        return float(len(scores) - start)
    return float(alarms[0])


ACCURACY = Metric(
    name="Accuracy",
    compute=accuracy,
    limits=(0, 1),
    negligible=0.02,
    summary="The share of series whose highest score is within 100 rows of the anomaly.",
)
DELAY = Metric(
    name="Delay",
    compute=delay,
    higher_is_better=False,
    summary="The rows from the start of the first anomaly to the next alarm, when 1% of normal rows raise one.",
)


class UcrArchive(Suite):
    """The UCR series among TAB's files. Each has one anomaly, which lies after its training part."""

    name = "ucr-archive"
    protocol = Protocol(name="UCR", metrics=(ACCURACY, DELAY))
    for_evaluation = True

    def entries(self, data: Path | None) -> list[Entry]:
        return [entry for entry in find_suite("tab").entries(data) if entry.dataset == "UCR"]

    def read(self, entry: Entry) -> Series:
        return find_suite("tab").read(entry)


UCR_ARCHIVE = UcrArchive()
