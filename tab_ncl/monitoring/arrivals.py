"""Which rows a series' history holds, so that a late file is news and a row from the future hides nothing."""

from dataclasses import dataclass, field

import numpy as np

_MOST_HOLES = 1000  # only so many of the latest are remembered; rows in any earlier one count as seen
_STRAY_ROWS = 3  # so few rows after a hole are strays,
_STRAY_STEPS = 24  # if the rows that arrive next end this far before them


@dataclass
class Arrivals:
    """The history has every row up to its last one, except in the `holes`. It is saved as JSON.

    Attributes:
        holes: In time order, for each stretch without rows: the instants of the rows before and after it.
    """

    holes: list[list[float]] = field(default_factory=list)

    def note(self, instants: np.ndarray, step: float) -> None:
        """Record the holes between new rows. The first instant is that of the row before them."""
        gaps = np.flatnonzero(np.diff(instants) > 1.5 * step)[-_MOST_HOLES:]
        new_holes = np.column_stack([instants[gaps], instants[gaps + 1]]).tolist()
        self.holes = (self.holes + new_holes)[-_MOST_HOLES:]

    def are_late(self, instants: np.ndarray) -> np.ndarray:
        """Return which rows fall into a hole."""
        if not self.holes:
            return np.zeros(len(instants), bool)
        starts, ends = np.array(sorted(self.holes)).T
        hole = np.searchsorted(starts, instants) - 1
        return (hole >= 0) & (instants < ends[hole])

    def fill(self, late: np.ndarray, step: float) -> None:
        """Record that those late rows have been seen."""
        earlier = self.holes
        self.holes = []
        for start, end in earlier:
            inside = np.sort(late[(late > start) & (late < end)])
            self.note(np.concatenate([[start], inside, [end]]), step)

    def before_strays(self, instants: np.ndarray, last: float, step: float) -> float | None:
        """If new rows show that the history's last few were stamped too late, return the instant before those few.

        `instants` are the new rows' times, and `last` is that of the history's last row.
        """
        if not self.holes:
            return None
        start, end = self.holes[-1]
        are_few = last - end < _STRAY_ROWS * step
        if are_few and start < np.nanmax(instants) < end - _STRAY_STEPS * step:
            self.holes.pop()
            return start
        return None
