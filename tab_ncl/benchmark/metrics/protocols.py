"""The protocols of TAB and TSB-AD. Both have a metric called VUS-PR, but they define it differently."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.fft import next_fast_len

from tab_ncl.benchmark.metrics import standard
from tab_ncl.benchmark.metrics.metric import FromPass, Pass
from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.metrics.standard import unit_metric
from tab_ncl.benchmark.metrics.ties import has_ties, untied_ranks
from tab_ncl.benchmark.metrics.volume import Convention, Volume
from tab_ncl.errors import TabNclError
from tab_ncl.signal.events import runs

UNTIED = "VUS-PR-untied"
_SUMMARIES = {
    "VUS-PR": "The area under the precision-recall curve, averaged over tolerances around each labelled anomaly.",
    "VUS-ROC": "The area under the ROC curve, averaged over tolerances around each labelled anomaly.",
    "R-AUC-PR": "The area under the precision-recall curve, at one tolerance around each labelled anomaly.",
    "R-AUC-ROC": "The area under the ROC curve, at one tolerance around each labelled anomaly.",
    UNTIED: "VUS-PR after equal scores are put in a random order, because the official figure rewards ties.",
}
# These say how TSB-AD estimates a period.
_PERIOD_ROWS = 20_000
_FIRST_LAG = 3
_LAST_LAG = 400
_ACCEPTED_PERIODS = range(6, 304)
_DEFAULT_PERIOD = 125

_TAB_CONVENTION = Convention(
    buffer_starts_on_last_point=True, touching_buffers_merge=True, unflagged_buffer_counts=True, trapezoid_pr=True
)
_TSB_AD_CONVENTION = Convention(
    buffer_starts_on_last_point=False, touching_buffers_merge=False, unflagged_buffer_counts=False, trapezoid_pr=False
)


def _volume_pass(volume: Volume, buffer: int) -> Pass:
    """Return the function that gives all the metrics of the volume from one series' scores."""

    def figures(scores: np.ndarray, ascending: np.ndarray) -> dict[str, float]:
        roc, pr = volume.areas(scores, ascending)
        untied_pr = pr
        if has_ties(ascending):
            _, untied_pr = volume.areas(untied_ranks(scores), np.arange(len(scores), dtype=float))
        return {
            "VUS-PR": pr.mean(),
            "VUS-ROC": roc.mean(),
            "R-AUC-PR": pr[buffer // 2],
            "R-AUC-ROC": roc[buffer // 2],
            UNTIED: untied_pr.mean(),
        }

    return figures


def _tab_pass(labels: np.ndarray, buffer: int) -> Pass:
    return _volume_pass(Volume(labels, buffer, _TAB_CONVENTION), buffer)


def _tsb_ad_pass(labels: np.ndarray, buffer: int) -> Pass:
    return _volume_pass(Volume(labels, buffer, _TSB_AD_CONVENTION), buffer)


def _tsb_ad_reference_pass(labels: np.ndarray, buffer: int) -> Pass:
    from TSB_AD.evaluation.metrics import get_metrics

    return lambda scores, ascending: get_metrics(scores.copy(), labels.astype(int), slidingWindow=buffer)


def tab_buffer(values: np.ndarray | None, labels: np.ndarray) -> int:
    """Return twice the median length of the labelled anomalies."""
    starts, ends = runs(labels)
    return 2 * int(np.median(ends - starts))


def tsb_ad_buffer(values: np.ndarray | None, labels: np.ndarray | None = None) -> int:
    """Return TSB-AD's estimate of the period of the first channel of (T, D) values: its highest autocorrelation peak.

    Importing TSB-AD's own function takes over a second in each worker. The tests hold the two equal.
    """
    if values is None:
        raise TabNclError("TSB-AD takes the buffer of VUS from the series' period, so give `values` or `buffer`.")
    # Gaps are filled as they are for a detector. One of them would otherwise hide the period.
    x = pd.Series(values[:_PERIOD_ROWS, 0]).replace([np.inf, -np.inf], np.nan).ffill().bfill().to_numpy()
    x = x - x.mean()
    spectrum = np.fft.fft(x, next_fast_len(2 * len(x) + 1, real=True))
    covariance = (np.fft.ifft(spectrum * spectrum.conj())[: len(x)] / len(x)).real[: _LAST_LAG + 1]
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant channel has no autocorrelation
        correlation = (covariance / covariance[0])[_FIRST_LAG:]
    peaks = 1 + np.flatnonzero((correlation[1:-1] > correlation[:-2]) & (correlation[1:-1] > correlation[2:]))
    if not len(peaks):
        return _DEFAULT_PERIOD
    period = _FIRST_LAG + int(peaks[np.argsort(correlation[peaks])[-1]])
    return period if period in _ACCEPTED_PERIODS else _DEFAULT_PERIOD


_OF_TAB = {name: unit_metric(name, _tab_pass, summary) for name, summary in _SUMMARIES.items()}
_OF_TSB_AD = {name: unit_metric(name, _tsb_ad_pass, summary) for name, summary in _SUMMARIES.items()}
_TSB_AD_OFFICIAL = (
    _OF_TSB_AD["VUS-PR"],
    _OF_TSB_AD["VUS-ROC"],
    standard.AUC_PR,
    standard.AUC_ROC,
    standard.STANDARD_F1,
    standard.PA_F1,
    standard.EVENT_F1,
    standard.RANGE_F1,
    standard.AFFILIATION_F,
)

TAB = Protocol(
    name="TAB",
    metrics=(
        _OF_TAB["VUS-PR"],
        _OF_TAB["VUS-ROC"],
        standard.AUC_PR,
        standard.AUC_ROC,
        _OF_TAB["R-AUC-PR"],
        _OF_TAB["R-AUC-ROC"],
        _OF_TAB[UNTIED],
    ),
    averages_datasets=True,
    untied=UNTIED,
    buffer=tab_buffer,
)
TSB_AD = Protocol(
    name="TSB-AD",
    metrics=(*_TSB_AD_OFFICIAL, _OF_TSB_AD[UNTIED]),
    scores_training_part=True,
    untied=UNTIED,
    buffer=tsb_ad_buffer,
    reference=tuple(
        replace(metric, compute=FromPass(_tsb_ad_reference_pass, metric.name)) for metric in _TSB_AD_OFFICIAL
    ),
)
