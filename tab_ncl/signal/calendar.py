"""What rows' times say: their step, and the seasons of the calendar. Times are in seconds since 1970."""

from typing import NamedTuple

import numpy as np

DAY = 86_400
WEEK, YEAR = 7 * DAY, 365.2425 * DAY
FEWEST_CYCLES = 2.5
"""A season is learnt from two cycles, and then needs some rows to prove itself."""
_MOST_PHASES = 100_000


class Season(NamedTuple):
    duration: float
    phases: int

    def phase_of(self, elapsed: np.ndarray) -> np.ndarray:
        """Return each time's phase.

        Months differ from their mean by three days at most, so rounding finds each one's place in the calendar.
        """
        return np.round(elapsed * (self.phases / self.duration)).astype(np.int64) % self.phases


def usual_step(times: np.ndarray) -> float | None:
    """Return the usual time from one row to the next. Months, quarters and years have their mean length."""
    steps = np.diff(times)
    steps = steps[steps > 0]
    if not len(steps):
        return None
    step = float(np.quantile(steps, 0.5, method="lower"))
    return next((YEAR / parts for parts in (12, 4, 2, 1) if abs(step - YEAR / parts) < 3 * DAY), step)


def seasons_of(step: float, span: float = np.inf) -> list[Season]:
    """Return the seasons that rows `step` apart can learn in the time `span`, shortest first."""
    durations = (DAY, WEEK) if step < WEEK / 2 else (YEAR,)
    seasons = (Season(duration, round(duration / step)) for duration in durations if FEWEST_CYCLES * duration <= span)
    return [season for season in seasons if 1 < season.phases <= _MOST_PHASES]


def period_ends(starts: np.ndarray, step: float) -> np.ndarray:
    """Return when the period of each row is over. A month has its own length."""
    months = 12 * step / YEAR
    if months < 0.9:
        return starts + step
    first = np.round(starts).astype("datetime64[s]").astype("datetime64[M]")
    return starts + ((first + round(months)).astype("datetime64[s]") - first).astype(float)
