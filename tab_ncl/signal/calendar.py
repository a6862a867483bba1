"""What rows' times say: their step, and the seasons of the calendar. Times are in seconds since 1970."""

from typing import NamedTuple

import numpy as np

DAY = 86_400
WEEK = 7 * DAY
YEAR = 365.2425 * DAY
FEWEST_CYCLES = 2.5
"""A season is learnt from two cycles, and then needs some rows to prove itself."""
_MOST_PHASES = 100_000  # bounds a season's memory; a day of seconds still fits
_MONTHS_DIFFER_BY = 3 * DAY  # the most that a month, a quarter or a year is off its mean length


class Season(NamedTuple):
    """A cycle of the calendar that lasts `duration` seconds, and is divided into `phases` steps."""

    duration: float
    phases: int

    def phase_of(self, elapsed: np.ndarray) -> np.ndarray:
        """Return the phase of each time, counted from 0.

        Months differ from their mean length by three days at most, so rounding finds each one's place in the year.
        """
        return np.round(elapsed * (self.phases / self.duration)).astype(np.int64) % self.phases


def usual_step(times: np.ndarray) -> float | None:
    """Return the usual time from one row to the next. Months, quarters and years have their mean length."""
    steps = np.diff(times)
    steps = steps[steps > 0]
    if not len(steps):
        return None
    step = float(np.quantile(steps, 0.5, method="lower"))
    for rows_a_year in (12, 4, 2, 1):
        if abs(step - YEAR / rows_a_year) < _MONTHS_DIFFER_BY:
            return YEAR / rows_a_year
    return step


def seasons_of(step: float, span: float = np.inf) -> list[Season]:
    """Return the seasons that rows `step` apart can learn in the time `span`, shortest first."""
    durations = (DAY, WEEK) if step < WEEK / 2 else (YEAR,)
    seasons = []
    for duration in durations:
        phases = round(duration / step)
        if FEWEST_CYCLES * duration <= span and 1 < phases <= _MOST_PHASES:
            seasons.append(Season(duration, phases))
    return seasons


def period_ends(starts: np.ndarray, step: float) -> np.ndarray:
    """Return when the period of each row is over. A month has its own length."""
    months = 12 * step / YEAR
    if months < 0.9:
        return starts + step
    first_month = np.round(starts).astype("datetime64[s]").astype("datetime64[M]")
    next_start = (first_month + round(months)).astype("datetime64[s]")
    return starts + (next_start - first_month).astype(float)
