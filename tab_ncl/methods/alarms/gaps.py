"""Keeping gaps from looking like anomalies to the terms that compare a row with its neighbours."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from tab_ncl.detectors.block import Block
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.term import SizedTerm
from tab_ncl.metrics.events import runs


def bridged(values: np.ndarray, blank: np.ndarray | None, given: Parameters) -> np.ndarray:
    """`values`, with each short gap made a straight line: repeating the value before it would make a little step."""
    if blank is None:
        return values
    values = values.copy()
    for channel in np.flatnonzero(blank.any(0)):
        x = values[:, channel]
        for start, end in zip(*runs(blank[:, channel]), strict=True):
            if start > 0 and end < len(x) and end - start <= given.bridged_rows:
                x[start - 1 : end + 1] = np.linspace(x[start - 1], x[end], end - start + 2)
    return values


def longest_usual_step(times: np.ndarray | None, given: Parameters) -> float:
    if times is None or len(times) <= given.usual_jumps:
        return np.inf
    return 1.5 * float(np.sort(np.diff(times))[-given.usual_jumps])


def unjudged(block: Block, holidays: np.ndarray, usual_step: float, term: SizedTerm, given: Parameters) -> np.ndarray:
    """(T, D): the blank cells, and those where the term reads across a holiday, a long gap or a jump in time."""
    breaks = holidays.copy()
    if block.times is not None:
        breaks[1:] |= np.abs(np.diff(block.times)) > usual_step
    marks = np.broadcast_to(breaks[:, None], block.values.shape)
    if block.blank is not None:
        marks = marks.copy()
        for channel in np.flatnonzero(block.blank.any(0)):
            for start, end in zip(*runs(block.blank[:, channel]), strict=True):
                marks[start:end, channel] |= end - start > given.bridged_rows
    if marks.any():
        side = term.neighbours
        marks = maximum_filter1d(marks, 2 * side + 1, axis=0, mode="nearest")
        half = min(term.width // 2, len(marks) - 1)
        marks[len(marks) - half :] |= marks[-half - 1]  # the last rows share the last window
    return marks if block.blank is None else marks | block.blank
