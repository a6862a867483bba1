"""A series' own period."""

from functools import lru_cache

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d

from tab_ncl.signal.descriptors import jaggedness

_SAMPLE = 50_000  # rows that are enough to find a period in
_FEWEST_ROWS = 24  # three of the shortest cycles
_LONGEST = 2100  # rows; just over a week of five-minute rows
_WEAKEST = 0.15  # noise makes lower peaks of autocorrelation
_NEARLY_AS_HIGH = 0.85  # a multiple of the period may peak a little higher than the period does
_SHORTEST_CYCLE = 8  # rows; a shorter window has no shape
_LONGEST_CYCLE = 600  # rows; a longer window blurs a fault
ROUGHEST_WAVEFORM = 1.55  # second differences over first ones, of which noise has 1.73
_PART_OF_A_CYCLE = 512  # rows
_BEAT_WIDTH = 3  # rows; of the Gaussian that joins the steps of one beat


def cycle_of(x: np.ndarray) -> int:
    """Return the period of a series (T,) if it suits as the length of a window, and otherwise 0."""
    period, _ = period_of(x)
    if _SHORTEST_CYCLE <= period <= _LONGEST_CYCLE:
        return period
    return 0


def any_cycle_of(x: np.ndarray) -> int:
    """Return a window length that suits a cyclic series, or 0. It tries harder than `cycle_of` on a smooth one.

    If the cycle is too long for a window, part of it will do. If a wandering level hides the cycle, as in an ECG, the
    rhythm of the steps' sizes still shows it.
    """
    cycle = cycle_of(x)
    if cycle or jaggedness(x, 2) > ROUGHEST_WAVEFORM:
        return cycle
    period, _ = period_of(x)
    if period > _PART_OF_A_CYCLE:
        return _PART_OF_A_CYCLE
    step_sizes = gaussian_filter1d(np.abs(np.diff(x[:_SAMPLE])), _BEAT_WIDTH)
    return cycle_of(step_sizes)


def period_of(x: np.ndarray) -> tuple[int, float]:
    """Return the period of a series (T,) in rows, and its autocorrelation at that lag. Both are 0 if it has none.

    The period is the first peak of the autocorrelation that is nearly as high as any.
    """
    return _period_of(np.asarray(x[:_SAMPLE], np.float64).tobytes())


@lru_cache(maxsize=4)  # several terms ask about each channel in turn
def _period_of(values: bytes) -> tuple[int, float]:
    """Return the period in rows and its autocorrelation, or (0, 0.0). The float64 `values` are bytes, to be cached."""
    x = np.frombuffer(values)
    if len(x) < _FEWEST_ROWS:
        return 0, 0.0
    x = np.clip(x, *np.quantile(x, [0.005, 0.995]))
    time = np.arange(len(x)) - (len(x) - 1) / 2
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
    is_high = correlation >= _NEARLY_AS_HIGH * correlation[stands_out].max()
    first = int(np.argmax(stands_out & is_high))
    lag = first + int(correlation[first : first + first // 2 + 1].argmax())  # the top of that peak
    return lag, float(correlation[lag])
