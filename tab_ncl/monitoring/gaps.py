"""Finding the gaps that are events. A gap is a run of absent rows or of blank cells."""

import numpy as np

from tab_ncl.monitoring.schedule import Calendar, Schedule
from tab_ncl.signal.events import runs


def absences(
    schedule: Schedule, instants: np.ndarray, local: np.ndarray, step: float, calendar: Calendar
) -> np.ndarray:
    """Return how many due rows are absent before each row but the first.

    Args:
        schedule: When rows are due.
        instants: (T,): the rows' times.
        local: (T,): the same by the local clock.
        step: The usual time between rows.
        calendar: The series' calendar.
    """
    lengths = np.maximum(np.round(np.diff(instants) / step) - 1, 0)
    gaps = np.flatnonzero(lengths)
    if calendar.slots and len(gaps):
        lengths[gaps] = np.minimum(lengths[gaps], schedule.due_between(local[gaps], local[gaps + 1], calendar))
    return lengths


def unusual_absences(
    schedule: Schedule, instants: np.ndarray, local: np.ndarray, teaches: np.ndarray, step: float, calendar: Calendar
) -> np.ndarray:
    """Return whether unusually many due rows are absent before each row but the first.

    Each gap is judged by the gaps before it, and then teaches the schedule. A gap that comes for the third day or week
    running is a new closing time, and no event.

    Args:
        schedule: When rows are due.
        instants: (T,): the rows' times.
        local: (T,): the same by the local clock.
        teaches: (T - 1,): whether the schedule may learn from the gap before each row but the first.
        step: The usual time between rows.
        calendar: The series' calendar.
    """
    lengths = absences(schedule, instants, local, step, calendar)
    is_unusual = np.zeros(len(lengths), bool)
    for gap in np.flatnonzero(lengths > schedule.longest_usual(calendar)):
        rows = slice(gap, gap + 2)
        length = float(absences(schedule, instants[rows], local[rows], step, calendar)[0])  # by today's schedule
        if length <= schedule.longest_usual(calendar):
            continue
        before, after = local[rows].tolist()
        is_unusual[gap] = schedule.period_of(length, before, calendar) is None
        if teaches[gap]:
            schedule.learn_gap(length, before, after, calendar)
    return is_unusual


def blank_lengths(blank: np.ndarray, due: np.ndarray) -> np.ndarray:
    """Return how many due cells each run of blanks holds, given which cells (T,) are `blank` and which are `due`."""
    starts, ends = runs(blank)
    due_before = np.append(0, np.cumsum(due))
    return due_before[ends] - due_before[starts]


def unusual_blanks(
    schedule: Schedule, blank: np.ndarray, local: np.ndarray, teaches: np.ndarray, calendar: Calendar
) -> np.ndarray:
    """Return the cells (T,) of one channel at which a run of blanks has grown unusually long.

    Args:
        schedule: When the channel's cells are due. It learns from each run that has ended.
        blank: (T,): the blank cells.
        local: (T,): their times by the local clock.
        teaches: (T,): the rows that the schedule may learn from.
        calendar: The series' calendar.
    """
    marks = np.zeros(len(blank), bool)
    for start, end in _runs_to_judge(schedule, blank, local, calendar):
        # An earlier run may have changed the schedule, so each run is counted when its turn comes.
        due = schedule.is_due(local[start:end], calendar)
        counted_before = schedule.so_far if start == 0 else 0
        length = counted_before + int(due.sum())
        usual = schedule.longest_usual(calendar)
        marks[start:end] = due & (counted_before + np.cumsum(due) > int(usual))
        has_ended = end < len(blank)
        schedule.so_far = 0 if has_ended else length
        if has_ended and length > usual and teaches[end]:
            before = _time_before(schedule, local, start, calendar)
            schedule.learn_gap(float(length), before, float(local[end]), calendar)
    if not blank.all():
        schedule.last_filled = float(local[~blank][-1])
    return marks


def _runs_to_judge(
    schedule: Schedule, blank: np.ndarray, local: np.ndarray, calendar: Calendar
) -> list[tuple[int, int]]:
    """Return the start and end of each run of blanks that may be unusually long, or that another file shares."""
    found = []
    if schedule.so_far and not blank[0]:
        found.append((0, 0))  # a run ended with the rows before these
    if blank.any():
        starts, ends = runs(blank)
        lengths = blank_lengths(blank, schedule.is_due(local, calendar))
        matters = (lengths > schedule.longest_usual(calendar)) | (starts == 0) | (ends == len(blank))
        found += zip(starts[matters].tolist(), ends[matters].tolist(), strict=True)
    return found


def _time_before(schedule: Schedule, local: np.ndarray, start: int, calendar: Calendar) -> float:
    """Return the local time of the last cell before the run of blanks that begins at row `start`."""
    if start > 0:
        return float(local[start - 1])
    if calendar.step and schedule.last_filled is not None:
        return schedule.last_filled
    return float(local[0]) - (calendar.step or 1)
