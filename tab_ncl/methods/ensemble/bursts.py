"""Short departures in a noisy metric, such as a server's, that are large for their neighbourhood."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_opening, uniform_filter1d

from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.signal.residuals import from_local_level
from tab_ncl.signal.scaling import ramp, z_scores

_SAMPLE = 20_000  # rows that are enough for the gate


def bursts(x: np.ndarray, others: np.ndarray, given: Parameters) -> np.ndarray:
    """How far the z-scored size of a departure, beside the local size, exceeds that of noise.

    Silent where departures have a shape, and where `others`, the other terms' z-scored sum, shows a long fault:
    bursts elsewhere would outrank it.
    """
    silent = np.zeros(len(x))
    if len(x) < 2 * given.burst_context:
        return silent
    weight = ramp(grey_opening(others, given.long_fault_rows).max(), *given.long_fault)
    if not (weight := weight and weight * _noisiness(from_local_level(x[:_SAMPLE], given.burst_level), given)):
        return silent
    sizes = np.abs(from_local_level(x, given.burst_level))
    usual = uniform_filter1d(np.minimum(sizes, np.quantile(sizes, given.usual_miss)), given.burst_context)
    relative = sizes / (usual + given.burst_floor * sizes.mean())
    return weight * np.maximum(
        z_scores(np.sqrt(gaussian_filter1d(relative**2, given.burst_width)), None) - given.clear_burst, 0
    )


def _noisiness(departures: np.ndarray, given: Parameters) -> float:
    """1 if the departures are neither smooth nor periodic."""
    covariance = np.fft.irfft(np.abs(np.fft.rfft(departures - departures.mean(), 2 * len(departures))) ** 2)
    if covariance[0] == 0:
        return 0
    smoothness, rhythm = covariance[1], covariance[slice(*given.rhythm_lags)].max()
    return ramp(smoothness / covariance[0], *given.burst_smoothness) * ramp(rhythm / covariance[0], *given.burst_rhythm)
