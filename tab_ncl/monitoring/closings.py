"""Telling the times when a series is closed from those when it is open, by how often each had a row."""

import numpy as np

from tab_ncl.signal.events import runs

CLOSED_SHARE = 1 / 3  # a time that has a row on no more of its occasions is closed; shops open on the odd Sunday


def outside_outages(has_row: np.ndarray, shortest: int) -> np.ndarray:
    """Return which times (T,) lie in no outage, which is a run of `shortest` or more times without a row."""
    is_outside = np.ones(len(has_row), bool)
    for start, end in zip(*runs(~has_row), strict=True):
        if end - start >= shortest:
            is_outside[start:end] = False
    return is_outside
