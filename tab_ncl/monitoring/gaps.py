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
    if calendar.slots:
        lengths[gaps] = np.minimum(lengths[gaps], schedule.due_between(local[gaps], local[gaps + 1], calendar))
    return lengths


def unusual_absences(
    schedule: Schedule, instants: np.ndarray, local: np.ndarray, teaches: np.ndarray, step: float, calendar: Calendar
) -> np.ndarray:
    """Return whether unusually many due rows are absent before each row but the first.

    Each gap is judged by those before it, so the `schedule` learns from the gaps before the rows that `teaches` (T -
    1,)
    marks. One that comes for the third day or week running is a new closing time. The rest is as for `absences`.
    """
    lengths = absences(schedule, instants, local, step, calendar)
    is_unusual = np.zeros(len(lengths), bool)
    for gap in np.flatnonzero(lengths > schedule.longest_usual(calendar)):
        rows = slice(gap, gap + 2)
        length = float(absences(schedule, instants[rows], local[rows], step, calendar)[0])  # by today's schedule
        if length <= schedule.longest_usual(calendar):
            continue
        before, after = local[rows].tolist()
        period = schedule.period_of(length, before) if calendar.slots else None
        is_unusual[gap] = period is None
        if teaches[gap] and period:
            schedule.close(before, after, period, calendar)
        elif teaches[gap]:
            schedule.remember(length, before, calendar)
    return is_unusual


def blank_runs(blank: np.ndarray, due: np.ndarray, so_far: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return for each cell (T,) how many due cells running have been blank, and the last cell of each run of blanks.

    `so_far` is that count for the cell before these.
    """
    totals = so_far + np.cumsum(blank & due)
    counts = totals - np.maximum.accumulate(np.where(blank, 0, totals))
    _, ends = runs(blank)
    return counts, ends - 1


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
    if not schedule.so_far and not blank.any():
        return blank
    due = schedule.is_due(local, calendar)
    counts, lasts = blank_runs(blank, due, schedule.so_far)
    firsts, _ = runs(blank)
    lengths = counts[lasts]
    if schedule.so_far and not blank[0]:  # a run ended with the rows before these
        firsts = np.append(0, firsts)
        lasts = np.append(-1, lasts)
        lengths = np.append(schedule.so_far, lengths)
    following = np.minimum(lasts + 1, len(blank) - 1)
    has_ended = lasts + 1 < len(blank)
    marks = np.zeros(len(blank), bool)
    for run in np.flatnonzero(lengths > schedule.longest_usual(calendar)):
        length = float(lengths[run])
        usual = schedule.longest_usual(calendar)
        if length <= usual:
            continue
        cells = slice(firsts[run], lasts[run] + 1)
        marks[cells] = (counts[cells] > int(usual)) & due[cells]
        if has_ended[run] and teaches[following[run]]:
            schedule.remember(length, float(local[following[run]]), calendar)
    schedule.so_far = int(counts[-1])
    return marks
