"""The times at which a channel is shut: it has rows then, but they are always zero."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.signal.calendar import Season

_SHUT_SHARE = 0.85  # of a phase's rows that must be zero; the rest may be faults
_FEWEST_CYCLES = 2
_MOST_ZEROS_WHILE_OPEN = 0.3  # with more, it is a sparse count, whose phases are all zero by chance
_MOST_VALUES_WHILE_SHUT = 0.02
REOPENED_AFTER = 3  # values at a shut phase, after which its values are judged as any others are


@dataclass(frozen=True)
class ShutHours:
    """The phases of the day or the week at which a channel is shut.

    Attributes:
        duration: The length of that season, in steps.
        is_shut: For each of its phases, whether the channel is shut then.
    """

    duration: float
    is_shut: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, steps: np.ndarray, seasons: list[Season]) -> "ShutHours | None":
        """Find the shut phases of the longest season in the training values `x` (T,). Return None if there are none."""
        known = np.isfinite(x)
        if not seasons or not (x == 0).any():
            return None
        season = seasons[-1]
        phases = season.phase_of(steps[known])
        rows = np.bincount(phases, minlength=season.phases)
        zeros = np.bincount(phases, x[known] == 0, season.phases)
        is_shut = (rows >= _FEWEST_CYCLES) & (zeros >= _SHUT_SHARE * rows)
        if not is_shut.any() or zeros[~is_shut].sum() >= _MOST_ZEROS_WHILE_OPEN * rows[~is_shut].sum():
            return None
        # In quiet hours, some phases are always zero by chance. Then those that are zero in all the odd cycles still
        # have values in the even ones.
        is_odd_cycle = (steps[known] + 0.5) // season.duration % 2 == 1
        values_in_odd = np.bincount(phases[is_odd_cycle], x[known][is_odd_cycle] != 0, season.phases)
        held_out = x[known][~is_odd_cycle & (values_in_odd[phases] == 0)]
        if np.count_nonzero(held_out) > _MOST_VALUES_WHILE_SHUT * len(held_out):
            return None
        return cls(season.duration, is_shut)

    def _phases(self, steps: np.ndarray) -> np.ndarray:
        return Season(self.duration, len(self.is_shut)).phase_of(steps)

    def idle(self, raw: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return the rows that are zero at a shut phase. They are no event, and teach nothing."""
        return self.is_shut[self._phases(steps)] & (raw == 0)

    def expecting_zero(
        self, raw: np.ndarray, steps: np.ndarray, openings: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows that should be zero, and how many other values each phase has had after these rows.

        Args:
            raw: The values (T,).
            steps: Their times.
            openings: The counts that this gave for the rows before these.
        """
        phases = self._phases(steps)
        if openings is None:
            openings = np.zeros(len(self.is_shut))
        is_opening = self.is_shut[phases] & (raw != 0) & np.isfinite(raw)
        so_far = openings[phases] + pd.Series(is_opening).groupby(phases).cumsum().to_numpy()
        has_reopened = is_opening & (so_far > REOPENED_AFTER)
        return self.is_shut[phases] & ~has_reopened, openings + np.bincount(phases, is_opening, len(openings))
