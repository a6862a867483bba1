"""When a series' rows are due, and how long its gaps are by habit. A gap is a run of absent rows or of blank cells."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tab_ncl.monitoring.closings import CLOSED_SHARE, outside_outages
from tab_ncl.monitoring.yearly import days_of, yearly_rules
from tab_ncl.signal.calendar import DAY, WEEK

_SHORTEST_OUTAGE = 3  # due rows, unless one row is a whole day
_MOST_SLOTS = 2016  # in a week, which makes a slot five minutes long at the least
_HABIT_SECONDS = 10 * DAY  # gaps are habitual if one comes in this time,
_HABIT_STEPS = 30  # or in this many steps if that is longer,
_HABIT_ROWS = 2000  # or in this many rows if there are no timestamps,
_FEWEST_OF_A_HABIT = 4  # and if that makes at least this many gaps
_HABIT_MARGIN = 2  # a gap must be this many times as long as the habitual ones to be an event
_REMEMBERED = 16  # how many of the latest gaps a schedule keeps


class Calendar(NamedTuple):
    """What is known of a series' times.

    Attributes:
        step: The usual seconds from one row to the next, or None if the rows have no dates.
        holidays: The days, counted from 1970, on which no row need come.
    """

    step: float | None
    holidays: np.ndarray = np.empty(0, np.int64)

    @property
    def slots(self) -> int:
        """How many slots a week is divided into. It is 0 if the rows keep no weekly rhythm."""
        if not self.step or self.step > DAY:
            return 0
        steps = WEEK / self.step
        if steps > _MOST_SLOTS:
            return _MOST_SLOTS
        return round(steps) if abs(steps - round(steps)) < 1e-6 else 0

    @property
    def habit_period(self) -> float:
        """Gaps that come once in this time are habitual. It is in seconds or, without dates, in rows."""
        return max(_HABIT_SECONDS, _HABIT_STEPS * self.step) if self.step else _HABIT_ROWS


@dataclass
class Schedule:
    """What one kind of gap has been like. It is saved as JSON.

    Attributes:
        usual: The most due rows that a gap may lack by habit.
        recent: For each of the latest gaps that were events: the due rows that it lacked, and when it began.
        so_far: For blank cells: how many due ones the latest rows end with.
        closed: The slots of the week, by the local clock, in which no row is due.
        origin: The local time at which slot 0 begins, in seconds since 1970.
        yearly: The rules for the days of each year on which no row is due, as `yearly_rules` names them.
        last_filled: For blank cells: the local time of the latest cell that was not blank.
    """

    usual: float = 0
    recent: list[list[float]] = field(default_factory=list)
    so_far: int = 0
    closed: list[int] = field(default_factory=list)
    origin: float = 0
    yearly: list[str] = field(default_factory=list)
    last_filled: float | None = None

    def longest_usual(self, calendar: Calendar) -> float:
        """Return the most due rows that a gap may lack without being an event."""
        if calendar.step and calendar.step >= DAY:
            return self.usual
        return max(self.usual, _SHORTEST_OUTAGE - 1)

    def learn_closings(self, present: np.ndarray, calendar: Calendar) -> None:
        """Find the closed slots and the yearly closed days, from the local times (T,) of the training rows."""
        slots = calendar.slots
        if not slots or not calendar.step or not len(present):
            return
        # Rows lie in the middle of their slots, so that a little jitter moves none of them.
        self.origin = float(present.min() - calendar.step / 2)
        has_row = np.bincount(self._positions(present, calendar).astype(np.int64)) > 0
        is_telling = outside_outages(has_row, slots)  # an outage of weeks says nothing about opening hours
        numbers = np.flatnonzero(is_telling)
        is_closed, passes = _mostly_empty(numbers % slots, has_row[is_telling], slots)
        if slots % 7 == 0 and slots > 7:  # before a second week has been seen, the other days speak for a slot
            by_day, _ = _mostly_empty(numbers % (slots // 7), has_row[is_telling], slots // 7)
            is_closed |= np.tile(by_day, 7) & (passes < 2)
        self.closed = np.flatnonzero(is_closed).tolist()
        self.yearly = yearly_rules((present // DAY).astype(np.int64))

    def learn_habit(self, lengths: np.ndarray, duration: float, calendar: Calendar) -> None:
        """Raise the usual gap, if gaps of those `lengths` came often enough in that `duration` to be a habit."""
        rank = max(int(duration / calendar.habit_period), _FEWEST_OF_A_HABIT)
        if len(lengths) >= rank:
            self.usual = max(self.usual, _HABIT_MARGIN * float(np.sort(lengths)[-rank]))

    def _positions(self, local: np.ndarray, calendar: Calendar) -> np.ndarray:
        """Return how many slots after the origin each local time lies."""
        return (local - self.origin) * calendar.slots / WEEK

    def _holidays(self, calendar: Calendar) -> np.ndarray:
        """Return the days on which no row is due: the user's holidays, and those that the series has shown."""
        if not self.yearly:
            return calendar.holidays
        return np.union1d(calendar.holidays, days_of(tuple(self.yearly)))

    def is_due(self, local: np.ndarray, calendar: Calendar) -> np.ndarray:
        """Return whether a row is due at each of those local times."""
        if not calendar.step:
            return np.ones(len(local), bool)
        due = ~np.isin(local // DAY, self._holidays(calendar))
        if self.closed:
            due &= ~np.isin(np.floor(self._positions(local, calendar)) % calendar.slots, self.closed)
        return due

    def due_between(self, before: np.ndarray, after: np.ndarray, calendar: Calendar) -> np.ndarray:
        """Return how many rows were due strictly between each two local times. There must be at least one such pair."""
        assert calendar.step
        starts = before + calendar.step / 2
        ends = after - calendar.step / 2
        seconds = self._open_seconds(starts, ends, calendar)
        days = self._holidays(calendar)
        if len(days):
            # Each row stands for the step around it. A daily row at 16:00 is thus a holiday's from 04:00 to 04:00.
            first_row_of_a_day = before % calendar.step
            for day in days[(days >= before.min() // DAY) & (days <= after.max() // DAY)]:
                first = day * DAY + first_row_of_a_day - calendar.step / 2
                within = np.clip([starts, ends], first, first + DAY)
                seconds -= self._open_seconds(within[0], within[1], calendar)
        return np.maximum(np.round(seconds / calendar.step), 0)

    def _open_seconds(self, starts: np.ndarray, ends: np.ndarray, calendar: Calendar) -> np.ndarray:
        """Return how many seconds between each two local times are outside the closed slots."""
        if not self.closed:
            return ends - starts
        slots = calendar.slots
        open_before = np.append(0, np.cumsum(~np.isin(np.arange(slots), self.closed)))
        weeks, places = np.divmod(self._positions(np.array([starts, ends]), calendar), slots)
        totals = weeks * open_before[-1] + np.interp(places, np.arange(slots + 1), open_before)
        return (totals[1] - totals[0]) * WEEK / slots

    def period_of(self, length: float, start: float, calendar: Calendar) -> int | None:
        """Return `DAY` or `WEEK` if a gap of that `length` also began one and two such periods before `start`."""
        if not calendar.slots:
            return None
        for period in (DAY, WEEK):
            if [length, start - period] in self.recent and [length, start - 2 * period] in self.recent:
                return period
        return None

    def learn_gap(self, length: float, before: float, after: float, calendar: Calendar) -> None:
        """Learn from an unusual gap of `length` due rows, between rows at the local times `before` and `after`."""
        period = self.period_of(length, before, calendar)
        if period:
            self._close(before, after, period, calendar)
        else:
            self._remember(length, before, calendar)

    def _close(self, before: float, after: float, period: int, calendar: Calendar) -> None:
        """Take the time between two rows as a closing time in each `period`, and forget the gaps that showed it."""
        assert calendar.step
        if not self.closed:
            self.origin = before - calendar.step / 2
        edges = self._positions(np.array([before + calendar.step / 2, after - calendar.step / 2]), calendar)
        slots = np.arange(*np.round(edges).astype(int))
        shifts = np.arange(WEEK // period) * calendar.slots * period // WEEK
        self.closed = np.union1d(self.closed, (slots[:, None] + shifts) % calendar.slots).astype(int).tolist()
        self.recent = [gap for gap in self.recent if gap[1] not in (before - period, before - 2 * period)]

    def _remember(self, length: float, start: float, calendar: Calendar) -> None:
        """Note a gap that was an event. If such gaps have become habitual, they are usual from now on."""
        self.recent = [*self.recent, [length, start]][-_REMEMBERED:]
        duration = _FEWEST_OF_A_HABIT * calendar.habit_period
        self.learn_habit(np.array([rows for rows, then in self.recent if start - then < duration]), duration, calendar)


def _mostly_empty(slots: np.ndarray, has_row: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return which slots came round twice or more and seldom had a row, and how often each came round."""
    passes = np.bincount(slots, minlength=count)
    rows = np.bincount(slots, has_row, count)
    return (passes >= 2) & (rows <= CLOSED_SHARE * passes), passes
