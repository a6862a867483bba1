"""Short departures in a noisy metric, such as a server's."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_opening, uniform_filter1d

from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.evidence import TermSum
from tab_ncl.methods.ensemble.terms.base import USUAL_QUANTILE, SpanTerm
from tab_ncl.signal.residuals import from_local_level
from tab_ncl.signal.scaling import ramp, z_scores

LEVEL_ROWS = 61  # the local level is the median of this many rows
CONTEXT_ROWS = 241  # the local size is the mean departure of this many
SIZE_FLOOR = 0.3  # the share of the overall size that is added to the local one
BURST_WIDTH = 2  # of the Gaussian that joins neighbouring departures
CLEAR_BURST = 1  # the z-score beyond which one counts
LONG_FAULT_ROWS = 385  # longer than the trace that windows leave of one spike
LONG_FAULT = (3, 1.5)  # the z-score that so many rows keep; bursts count below it
SMOOTHNESS = (0.85, 0.75)  # the departures' autocorrelation at lag 1,
RHYTHM = (0.35, 0.25)  # and the highest
RHYTHM_LAGS = slice(10, 400)  # at these lags
SAMPLE_ROWS = 20_000  # enough to judge those by


class Bursts(SpanTerm):
    """For a short departure that is large for its neighbourhood, in a series of one channel.

    It is silent where departures have a shape or a rhythm, and where the other terms show a long fault, which bursts
    elsewhere would outrank.
    """

    name = "bursts"
    weight = 0.5

    def score(self, sensors: list[Sensor], others: np.ndarray, evidence: TermSum) -> np.ndarray | None:
        if evidence.channels > 1 or sensors[0].waviness == 1:
            return None
        x = sensors[0].x
        confidence = (1 - sensors[0].waviness) * self._confidence(x, others)
        if not confidence:
            return np.zeros(len(x))
        sizes = np.abs(from_local_level(x, LEVEL_ROWS))
        local_size = uniform_filter1d(np.minimum(sizes, np.quantile(sizes, USUAL_QUANTILE)), CONTEXT_ROWS)
        relative = sizes / (local_size + SIZE_FLOOR * sizes.mean())
        joined = np.sqrt(gaussian_filter1d(relative**2, BURST_WIDTH))
        return confidence * np.maximum(z_scores(joined, None) - CLEAR_BURST, 0)

    def _confidence(self, x: np.ndarray, others: np.ndarray) -> float:
        """Return, from 0 to 1, how clearly the series is a noisy one in which the `others` terms show no long fault."""
        if len(x) < 2 * CONTEXT_ROWS:
            return 0.0
        no_long_fault = ramp(grey_opening(others, LONG_FAULT_ROWS).max(), *LONG_FAULT)
        if not no_long_fault:
            return 0.0
        return no_long_fault * _noisiness(from_local_level(x[:SAMPLE_ROWS], LEVEL_ROWS))


def _noisiness(departures: np.ndarray) -> float:
    """Return, from 0 to 1, how clearly the departures are neither smooth nor periodic."""
    spectrum = np.fft.rfft(departures - departures.mean(), 2 * len(departures))
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)
    if covariance[0] == 0:
        return 0.0
    correlation = covariance / covariance[0]
    return ramp(correlation[1], *SMOOTHNESS) * ramp(correlation[RHYTHM_LAGS].max(), *RHYTHM)
