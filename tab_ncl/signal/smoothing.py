"""Moving averages of scores, and thinning a line for a picture."""

import math

import numpy as np
import pandas as pd

_MEDIAN_SAMPLE = 32  # rows of each window; smooth scores need no more


def centred_mean(x: np.ndarray, width: int) -> np.ndarray:
    """Return the moving mean, which is shorter at the ends.

    pandas' running sums are compensated, so a flat stretch stays flat after a spike.
    """
    return pd.Series(x).rolling(width, center=True, min_periods=1).mean().to_numpy()


def running_median(scores: np.ndarray, width: int) -> np.ndarray:
    """Return the centred moving median of smooth scores (T,), from a sample of each window."""
    step = max(width // _MEDIAN_SAMPLE, 1)
    rows = np.arange(0, len(scores), step)
    medians = pd.Series(scores[rows]).rolling(width // step, center=True, min_periods=1).median()
    return np.interp(np.arange(len(scores)), rows, medians)


def mean_over_windows(scores: np.ndarray, ends: np.ndarray, length: int) -> np.ndarray:
    """Return for each point up to the last end the mean score of the windows that cover it, or 0 where none does."""
    points = np.arange(ends[-1])
    first = np.searchsorted(ends, points, "right")
    beyond = np.searchsorted(ends, points + length, "right")
    # Summed window by window: a running total would let one huge score blur all that follow it.
    sums = np.add.reduceat(np.append(scores, 0), np.column_stack([first, beyond]).ravel())[::2]
    return np.divide(sums, beyond - first, out=np.zeros(len(points)), where=beyond > first)


def extremes(line: np.ndarray, bins: int) -> np.ndarray:
    """Return the rows of each bin's lowest and highest value, in order, so that thinning loses no spike."""
    if len(line) <= 2 * bins:
        return np.arange(len(line))
    width = math.ceil(len(line) / bins)
    to_fill = -len(line) % width
    binned = np.pad(np.nan_to_num(line), (0, to_fill), "edge").reshape(-1, width)
    bin_starts = width * np.arange(len(binned))[:, None]
    rows = bin_starts + np.column_stack([binned.argmin(1), binned.argmax(1)])
    return np.unique(np.minimum(rows, len(line) - 1))
