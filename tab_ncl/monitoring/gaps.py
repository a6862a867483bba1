"""Runs of absent rows or blank cells, and which of them are unusual. Each is judged by those before it."""

from dataclasses import dataclass, field

import numpy as np

from tab_ncl.signal.calendar import DAY, WEEK
from tab_ncl.signal.events import runs

_SHORTEST_OUTAGE = 3  # rows, unless one is a whole day
_RECURRING, _REMEMBERED = 4, 16


@dataclass
class Habit:
    """What one kind of gap has been like."""

    usual: float = 0
    recent: list[list[float]] = field(default_factory=list)
    """The rows that each lacked, and when it began."""
    so_far: int = 0
    """For blank cells: how many the latest rows end with."""

    def longest_usual(self, seconds_a_row: float | None) -> float:
        return max(self.usual, 0 if seconds_a_row and seconds_a_row >= DAY else _SHORTEST_OUTAGE - 1)

    def learn(self, lengths: np.ndarray, starts: np.ndarray) -> None:
        """Gaps are usual if they are many, or recur a day or a week later as nights and weekends do."""
        known = {*map(tuple, self.recent), *zip(lengths.tolist(), starts.tolist(), strict=True)}
        lengths = np.sort([length for length, _ in known])
        many = 2 * lengths[-_RECURRING] if len(known) >= _RECURRING else 0
        timetabled = [n for n, start in known if any((n, start - period) in known for period in (DAY, WEEK))]
        self.usual = float(max(self.usual, many, 1.25 * max(timetabled, default=0)))
        self.recent = list(map(list, sorted(known, key=lambda gap: gap[::-1])))[-_REMEMBERED:]

    def unusual(
        self, lengths: np.ndarray, starts: np.ndarray, teaches: np.ndarray, step: float | None
    ) -> dict[int, float]:
        """Which of these gaps are events, each with the length that was usual then."""
        found = {}
        for gap in np.flatnonzero(lengths > self.longest_usual(step)).tolist():
            if lengths[gap] > (usual := self.longest_usual(step)):
                found[gap] = usual
                if teaches[gap]:
                    self.learn(lengths[gap : gap + 1], starts[gap : gap + 1])
        return found


def absences(instants: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """How many rows are absent before each of `instants` but the first, and since when."""
    return np.maximum(np.round(np.diff(instants) / step) - 1, 0), instants[:-1]


def unusual_blanks(
    habit: Habit, blank: np.ndarray, times: np.ndarray, teaches: np.ndarray, step: float | None
) -> np.ndarray:
    """The cells (T,) at which a run of blanks has grown longer than is usual. A run teaches once it has ended."""
    marks, (starts, ends) = np.zeros(len(blank) + 1, bool), runs(np.append(habit.so_far > 0, blank))
    starts, ends = np.where(starts, starts - 1, -habit.so_far), ends - 1
    last = np.minimum(ends, len(blank) - 1)
    for run, usual in habit.unusual(ends - starts, times[last], teaches[last] & (ends < len(blank)), step).items():
        marks[max(starts[run] + int(usual), 0) : ends[run]] = True
    habit.so_far = int(ends[-1] - starts[-1]) if blank[-1] else 0
    return marks[:-1]
