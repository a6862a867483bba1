"""Moving averages of scores."""

import numpy as np
import pandas as pd


def centred_mean(x: np.ndarray, width: int) -> np.ndarray:
    """Shorter at the ends. pandas' running sums are compensated, so a flat stretch stays flat after a spike."""
    return pd.Series(x).rolling(width, center=True, min_periods=1).mean().to_numpy()


def mean_over_windows(scores: np.ndarray, ends: np.ndarray, length: int) -> np.ndarray:
    """For each point up to the last end, the mean score of the windows that cover it; 0 where none does."""
    points = np.arange(ends[-1])
    first, beyond = np.searchsorted(ends, points, "right"), np.searchsorted(ends, points + length, "right")
    # Summed window by window: a running total would let one huge score blur all that follow it.
    sums = np.add.reduceat(np.append(scores, 0), np.column_stack([first, beyond]).ravel())[::2]
    return np.divide(sums, beyond - first, out=np.zeros(len(points)), where=beyond > first)
