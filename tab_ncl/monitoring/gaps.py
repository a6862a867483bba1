"""Runs of absent rows or blank cells, and which of them are unusual."""

from dataclasses import dataclass, field

import numpy as np

from tab_ncl.metrics.events import runs
from tab_ncl.signal.calendar import DAY

_SHORTEST_OUTAGE = 3
_RECURRING, _REMEMBERED = 4, 16


@dataclass
class Gaps:
    """What a series' gaps have been like. It learns which are usual from those that recur."""

    usual_absence: float = _SHORTEST_OUTAGE - 1
    recent_absences: list[list[float]] = field(default_factory=list)
    """The rows that each lacked, and when it began."""
    usual_blanks: list[float] = field(default_factory=list)
    blank_so_far: list[int] = field(default_factory=list)
    """For how many rows each channel has been blank, at the end of the history."""

    def mark_blanks(self, missing: np.ndarray, blank: np.ndarray, times: np.ndarray | None, follows: bool) -> None:
        """`missing` (T, D) ends with the rows of `blank`. Any before those are earlier rows, which a run may reach."""
        earlier, channels = len(missing) - len(blank), blank.shape[1]
        self.usual_blanks = self.usual_blanks or [0.0] * channels
        so_far = np.array(self.blank_so_far if follows and self.blank_so_far else [0] * channels)
        for channel in np.flatnonzero(blank.any(0)):
            starts, ends = runs(blank[:, channel])
            usual = _longest_usual(ends - starts, None if times is None else times[starts])
            usual = self.usual_blanks[channel] = max(self.usual_blanks[channel], usual)
            starts -= so_far[channel] * (starts == 0)
            for start, end in zip(starts[ends - starts > usual], ends[ends - starts > usual], strict=True):
                missing[max(earlier + start, 0) : earlier + end, channel] = True
        self.blank_so_far = np.where(blank.all(0), so_far + len(blank), blank[::-1].argmin(0)).tolist()

    def mark_absences(self, missing: np.ndarray, instants: np.ndarray, step: float, dated: bool) -> None:
        """Marks the row on either side of each. `instants` are those of the last rows of `missing`, after one more."""
        absent = np.maximum(np.round(np.diff(instants) / step) - 1, 0)
        new = {float(instants[row]): float(absent[row]) for row in np.flatnonzero(absent)}
        starts, lengths = np.array(list(({x: n for n, x in self.recent_absences} | new).items())).reshape(-1, 2).T
        self.usual_absence = max(self.usual_absence, _longest_usual(lengths, starts if dated else None))
        self.recent_absences = np.column_stack([lengths, starts])[-_REMEMBERED:].tolist()
        after = np.flatnonzero(absent > self.usual_absence) + len(missing) - len(absent)
        missing[after] = missing[np.maximum(after - 1, 0)] = True


def _longest_usual(lengths: np.ndarray, starts: np.ndarray | None) -> float:
    """The longest gap that is no event. Gaps are usual if they are many, or keep a timetable as nights and weekends do.

    Args:
        starts: When each began, in seconds.
    """
    usual = max(2 * np.sort(lengths)[-_RECURRING] if len(lengths) >= _RECURRING else 0, _SHORTEST_OUTAGE - 1)
    if starts is not None and len(lengths):
        kinds, counts = np.unique(np.column_stack([lengths, starts % DAY // 60]), axis=0, return_counts=True)
        usual = max(usual, 1.25 * kinds[counts > 1, 0].max(initial=0))
    return float(usual)
