"""A series' own period."""

from functools import lru_cache

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d

from tab_ncl.signal.descriptors import jaggedness

_SAMPLE, _LONGEST = 50_000, 2100  # rows; the longest is just over a week of five-minute rows
_WEAKEST = 0.15  # noise makes lower peaks of autocorrelation
_NEARLY_AS_HIGH = 0.85  # a multiple of the period may peak a little higher than the period does
_SHORTEST_CYCLE, _LONGEST_CYCLE = 8, 600  # a shorter window has no shape, and a longer one blurs a fault
ROUGHEST_WAVEFORM = 1.55  # second differences over first ones, of which noise has 1.73
_PART_OF_A_CYCLE = 512  # rows
_BEAT_WIDTH = 3  # rows; of the Gaussian that joins the steps of one beat


def cycle_of(x: np.ndarray) -> int:
    """Return the period if a window can hold it, or else 0."""
    period = period_of(x)[0]
    return period * (_SHORTEST_CYCLE <= period <= _LONGEST_CYCLE)


def any_cycle_of(x: np.ndarray) -> int:
    """Return the length of a cycle, or 0.

    In a smooth series, part of a long cycle will do, or the rhythm of the steps, which no wandering hides.
    """
    cycle = cycle_of(x)
    if cycle or jaggedness(x, 2) > ROUGHEST_WAVEFORM:
        return cycle
    steps = gaussian_filter1d(np.abs(np.diff(x[:_SAMPLE])), _BEAT_WIDTH)
    return _PART_OF_A_CYCLE if period_of(x)[0] > _PART_OF_A_CYCLE else cycle_of(steps)


def period_of(x: np.ndarray) -> tuple[int, float]:
    """Return the first autocorrelation peak that is nearly as high as any, and its height. (0, 0) if there is none."""
    return _period_of(np.asarray(x[:_SAMPLE], np.float64).tobytes())


@lru_cache(maxsize=4)  # several terms ask about each channel in turn
def _period_of(values: bytes) -> tuple[int, float]:
    x = np.frombuffer(values)
    time = np.arange(len(x))
    if len(x) < 24:
        return 0, 0.0
    x = np.clip(x, *np.quantile(x, [0.005, 0.995]))
    time = time - time.mean()
    x = x - x.mean() - time * (time @ x) / (time @ time)  # without its linear trend
    size = next_fast_len(2 * len(x))
    covariance = irfft(np.abs(rfft(x, size)) ** 2, size)[: min(len(x) // 3, _LONGEST)]
    if covariance[0] < 1e-18 * len(x):
        return 0, 0.0
    correlation = covariance / covariance[0]
    # A peak must rise from a dip before it and fall again after it, or it is only a ripple on a slope.
    before = np.minimum.accumulate(correlation)
    after = np.minimum.accumulate(correlation[::-1])[::-1]
    stands_out = correlation - np.maximum(np.maximum(before, after), 0) > _WEAKEST
    if not stands_out.any():
        return 0, 0.0
    first = int(np.argmax(stands_out & (correlation >= _NEARLY_AS_HIGH * correlation[stands_out].max())))
    lag = first + int(correlation[first : first + first // 2 + 1].argmax())
    return lag, float(correlation[lag])
