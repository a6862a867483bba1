"""Runs of absent rows or blank cells, and which of them are unusual."""

import numpy as np

from tab_ncl.metrics.events import runs

SHORTEST_OUTAGE = 3
_RECURRING = 4
_DAY = 86_400


def absent_rows(instants: np.ndarray, step: float) -> np.ndarray:
    """How many rows are absent after each row."""
    return np.append(np.maximum(np.round(np.diff(instants) / step) - 1, 0), 0).astype(int)


def longest_usual(lengths: np.ndarray, starts: np.ndarray | None = None) -> float:
    """The longest gap that is no event. Gaps are usual if they are many, or keep a timetable as nights and weekends do.

    Args:
        starts: When each began, in seconds.
    """
    usual = max(2 * np.sort(lengths)[-_RECURRING] if len(lengths) >= _RECURRING else 0, SHORTEST_OUTAGE - 1)
    if starts is not None and len(lengths):
        kinds, counts = np.unique(np.column_stack([lengths, starts % _DAY // 60]), axis=0, return_counts=True)
        usual = max(usual, 1.25 * kinds[counts > 1, 0].max(initial=0))
    return float(usual)


def blank_runs(blank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first rows and the lengths of one channel's runs of blank cells."""
    starts, ends = runs(blank)
    return starts, ends - starts
