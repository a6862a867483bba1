"""The metrics of each suite, for one series' labels and any number of score vectors."""

from typing import Protocol

import numpy as np
from scipy.fft import next_fast_len

from tab_ncl.benchmark.metrics import sweeps
from tab_ncl.benchmark.metrics.affiliation import Affiliation
from tab_ncl.benchmark.metrics.points import point_metrics
from tab_ncl.benchmark.metrics.volume import Convention, Volume
from tab_ncl.signal.events import runs

TAB_METRICS = ("VUS-PR", "VUS-ROC", "AUC-PR", "AUC-ROC", "R-AUC-PR", "R-AUC-ROC")
TSB_AD_METRICS = (*TAB_METRICS[:4], "Standard-F1", "PA-F1", "Event-based-F1", "R-based-F1", "Affiliation-F")

UNTIED = "VUS-PR-untied"

_TAB = Convention(
    buffer_starts_on_last_point=True, touching_buffers_merge=True, unflagged_buffer_counts=True, trapezoid_pr=True
)
_TSB_AD = Convention(
    buffer_starts_on_last_point=False, touching_buffers_merge=False, unflagged_buffer_counts=False, trapezoid_pr=False
)


class Evaluator(Protocol):
    buffer: int
    """The largest buffer that VUS averages over."""
    volume: Volume

    def __call__(self, scores: np.ndarray) -> dict[str, float]: ...


class TabEvaluator:
    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels
        starts, ends = runs(labels)
        self.buffer = 2 * int(np.median(ends - starts))
        self.volume = Volume(labels, self.buffer, _TAB)

    def __call__(self, scores: np.ndarray) -> dict[str, float]:
        ascending = np.sort(scores)
        roc, pr = self.volume.areas(scores, ascending)
        found = point_metrics(scores, ascending, self.labels)
        found |= {"VUS-PR": pr.mean(), "VUS-ROC": roc.mean()}
        found |= {"R-AUC-PR": pr[self.buffer // 2], "R-AUC-ROC": roc[self.buffer // 2]}
        return {name: float(found[name]) for name in TAB_METRICS}


class TsbAdEvaluator:
    def __init__(self, labels: np.ndarray, buffer: int) -> None:
        self.labels, self.buffer = labels, buffer
        self.volume = Volume(labels, buffer, _TSB_AD)
        self.affiliation = Affiliation(labels)

    def __call__(self, scores: np.ndarray) -> dict[str, float]:
        ascending, height = np.sort(scores), sweeps.heights(scores)
        roc, pr = self.volume.areas(scores, ascending)
        found = point_metrics(scores, ascending, self.labels) | {
            "VUS-PR": pr.mean(),
            "VUS-ROC": roc.mean(),
            "PA-F1": sweeps.point_adjusted_f1(height, self.labels),
            "Event-based-F1": sweeps.event_f1(height, self.labels),
            "R-based-F1": sweeps.range_f1(height, self.labels),
            "Affiliation-F": self.affiliation.best_f(height),
        }
        return {name: float(found[name]) for name in TSB_AD_METRICS}


class ReferenceEvaluator:
    """TSB-AD's own `get_metrics`."""

    def __init__(self, labels: np.ndarray, buffer: int) -> None:
        self.labels, self.buffer = labels.astype(int), buffer
        self.volume = Volume(labels, buffer, _TSB_AD)

    def __call__(self, scores: np.ndarray) -> dict[str, float]:
        from TSB_AD.evaluation.metrics import get_metrics

        found = get_metrics(scores, self.labels, slidingWindow=self.buffer)
        return {name: float(found[name]) for name in TSB_AD_METRICS}


def tsb_ad_buffer(values: np.ndarray) -> int:
    """TSB-AD's estimate of the period of the first channel of (T, D) values: its highest autocorrelation peak.

    Importing TSB-AD's own function takes over a second in each worker. The tests hold the two equal.
    """
    x = values[:20_000, 0] - values[:20_000, 0].mean()
    spectrum = np.fft.fft(x, next_fast_len(2 * len(x) + 1, real=True))
    covariance = (np.fft.ifft(spectrum * spectrum.conj())[: len(x)] / len(x)).real[:401]
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant channel has no autocorrelation
        correlation = (covariance / covariance[0])[3:]
    peaks = 1 + np.flatnonzero((correlation[1:-1] > correlation[:-2]) & (correlation[1:-1] > correlation[2:]))
    highest = peaks[np.argsort(correlation[peaks])[-1]] if len(peaks) else 0
    return int(highest) + 3 if 3 <= highest <= 300 else 125


def all_metrics(evaluator: Evaluator, scores: np.ndarray) -> dict[str, float]:
    """The suite's own metrics, and VUS-PR without ties."""
    found = evaluator(scores)
    return found | {UNTIED: untied_vus_pr(evaluator, scores, found["VUS-PR"])}


def untied_vus_pr(evaluator: Evaluator, scores: np.ndarray, tied: float | None = None) -> float:
    """VUS-PR once equal scores are put in a seeded random order. `tied` is that of the scores as they are."""
    if np.diff(ascending := np.sort(scores)).all():
        return float(evaluator.volume.areas(scores, ascending)[1].mean()) if tied is None else tied
    shuffled = np.random.RandomState(0).permutation(len(scores))  # the legacy generator's stream never changes
    order = shuffled[np.argsort(scores[shuffled], kind="stable")]
    ranks = np.empty(len(scores))
    ranks[order] = np.arange(len(scores))
    return float(evaluator.volume.areas(ranks, ranks[order])[1].mean())


def suspicion(scores: np.ndarray) -> str:
    """Why these scores' metrics may flatter them: TAB's trapezoid rewards ties at the top."""
    tied = np.count_nonzero(scores == scores.max())
    return "constant" if tied == len(scores) else "tied-top" if tied > max(len(scores) / 20, 1) else ""
