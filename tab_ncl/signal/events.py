"""Runs of consecutive points."""

import numpy as np


def runs(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts, and the exclusive ends, of the runs of True in `flags` (T,)."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def reduce_spans(operation: np.ufunc, values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return `operation`, such as `np.maximum`, over each span `values[start:end]`. No span may be empty."""
    edges = np.column_stack([starts, ends]).ravel()
    padded = np.append(values, values[-1])  # so that the last end is a valid index
    return operation.reduceat(padded, edges)[::2]  # every other result is of the gap between two spans
