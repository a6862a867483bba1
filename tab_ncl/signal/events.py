"""Runs of consecutive points."""

import numpy as np


def runs(flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts, and the exclusive ends, of the runs of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def reduce_spans(operation: np.ufunc, values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Apply `operation` over each of the non-empty, ordered spans."""
    return operation.reduceat(np.append(values, values[-1]), np.column_stack([starts, ends]).ravel())[::2]
