"""A user's table: its series, and their order in time."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.reading.options import Dialect
from tab_ncl.reading.times import DAY, HOUR, Clock
from tab_ncl.reading.zones import clocks_move

# A row that is further than both of these from its neighbours has a wrong year.
_STRAY_STEPS = 100
_STRAY_SECONDS = 300 * DAY


@dataclass(frozen=True)
class Table:
    """A user's rows, with each column in its role.

    Attributes:
        channels: The values. The index is each row's number in the file, from 0.
        clock: The rows' times, if the source has any.
        labels: Whether each row is labelled as anomalous, if the source says.
        has_header: Whether the channels' names are the source's own.
        dialect: How the source is written.
        ids: In a table of many series, the columns that say which one each row belongs to.
    """

    channels: pd.DataFrame
    clock: Clock | None
    labels: np.ndarray | None
    has_header: bool
    dialect: Dialect
    ids: pd.DataFrame | None = None

    def rows(self, chosen: np.ndarray) -> "Table":
        """Return the rows at those positions."""
        return replace(
            self,
            channels=self.channels.iloc[chosen],
            clock=self.clock and self.clock.rows(chosen),
            labels=None if self.labels is None else self.labels[chosen],
            ids=None if self.ids is None else self.ids.iloc[chosen],
        )

    def each_series(self) -> dict[str, "Table"]:
        """Return each series' table, by its name. A file of one series gives it the empty name."""
        if self.ids is None:
            return {"": self}
        cells = self.ids.astype("string").fillna("").apply(lambda column: column.str.strip().str.normalize("NFC"))
        groups = cells.groupby(list(cells), sort=False).indices.values()
        in_file_order = sorted(groups, key=lambda rows: rows[0])
        return {series_name(cells.iloc[rows[0]]): self.rows(rows) for rows in in_file_order}

    def in_time_order(self, last: float | None = None, step: float | None = None, sort: bool = True) -> "Table":
        """Return the rows in the order of their times. A row without a readable time stays after the row above it.

        Args:
            last: The instant of the row that came before these, in an earlier file.
            step: The usual time between rows, if it is known. Like `last`, it helps where the rows are few.
            sort: Whether rows are moved. Those of a pipe cannot be.
        """
        if self.clock is None:
            return self
        if last is None and np.isnan(self.clock.instants).all():
            row_numbers = np.arange(len(self.channels), dtype=float)
            return replace(self, clock=replace(self.clock, instants=row_numbers, dated=False))
        clock = _repaired(self.clock, last, step, sort)
        table = replace(self, clock=clock)
        if sort:
            return table.rows(np.argsort(clock.instants, kind="stable"))
        return table


def series_name(ids: Iterable[object]) -> str:
    """Return the name of the series whose id columns hold those values."""
    parts = [unicodedata.normalize("NFC", str(cell).strip()) for cell in ids]
    return ", ".join(part or "(blank)" for part in parts)


def _repaired(clock: Clock, last: float | None, step: float | None, sort: bool) -> Clock:
    """Return the clock with a believable instant for every row, and warn of each kind of flaw that it had.

    The parameters are those of `Table.in_time_order`.
    """
    instants = np.append(np.nan if last is None else last, clock.instants)  # so the row before these comes first
    if clock.only_times_of_day:
        known = np.isfinite(instants)
        instants[known] = np.unwrap(instants[known], period=DAY)
    usual_step = step or pd.Series(instants).diff().replace(0, np.nan).median()
    unread = np.isnan(instants[1:]).sum()
    if clock.dated:
        for row in _strays(instants, usual_step):
            warn(f"The time {clock.written[row - 1]} is far from its neighbours', and is not believed.", stacklevel=3)
            instants[row] = np.nan

    offsets = pd.Series(clock.local - clock.instants).ffill().bfill().fillna(0).to_numpy()
    instants = _filled(instants, usual_step)
    local = instants[1:] + offsets
    changes = _clock_changes(instants, usual_step, clock)
    instants = instants - changes.cumsum()
    if usual_step > 0:
        instants += changes.sum()  # the last rows keep their own time, so that a later file follows on
    before = last and float(instants[0])
    instants = instants[1:]

    out_of_order = (np.diff(instants) < 0).sum() if sort else 0
    repeated = pd.Series(instants).duplicated().sum()
    flaws = {
        "change(s) of the clocks were allowed for": np.count_nonzero(changes),
        "timestamp(s) are out of order; rows are scored in time order, and written in file order": out_of_order,
        "timestamp(s) are repeated; if the file holds several series, give --id-column": repeated,
        "timestamp(s) are missing or unreadable; those rows stay where they are": unread,
    }
    for flaw, count in flaws.items():
        if count:
            warn(f"{count:,} {flaw}.", stacklevel=3)
    return replace(clock, instants=instants, local=local, before=before)


def _filled(instants: np.ndarray, step: float) -> np.ndarray:
    """Fill unknown times: between known ones by a straight line, and beyond them by `step`."""
    rows = np.arange(len(instants))
    step = np.nan_to_num(step)
    known = np.isfinite(instants)
    # Without the usual progress, interpolation holds the ends constant. Adding it back continues them by `step`.
    progress = rows * step
    estimates = np.interp(rows, rows[known], (instants - progress)[known]) + progress
    return np.where(known, instants, estimates)


def _strays(instants: np.ndarray, step: float) -> np.ndarray:
    """Return the rows whose times leap far from both neighbours, which agree, or from their only one.

    Row 0 is the last row of an earlier file, and is never among them.
    """
    rows = np.flatnonzero(np.isfinite(instants))
    far = max(_STRAY_STEPS * abs(step), _STRAY_SECONDS)
    known = instants[rows]
    leaps = np.abs(np.diff(known)) > far
    if len(known) < 3:
        return rows[1:][leaps & (rows[0] == 0)]  # of two rows, only one from an earlier file is known to be right
    neighbours_agree = np.abs(known[2:] - known[:-2]) <= far
    stray = np.zeros(len(known), bool)
    stray[0] = leaps[0] and not leaps[1]
    stray[1:-1] = leaps[:-1] & leaps[1:] & neighbours_agree
    stray[-1] = leaps[-1] and not leaps[-2]
    # A nearer leap is believed, unless the row stands in the very place that its neighbours leave free.
    fills_a_place = np.isclose(known[2:] - known[:-2], 2 * step, rtol=0.01)
    stray[1:-1] |= fills_a_place & (np.abs(known[1:-1] - known[:-2]) > _STRAY_STEPS * abs(step))
    return rows[stray & (rows > 0)]


def _clock_changes(instants: np.ndarray, step: float, clock: Clock) -> np.ndarray:
    """Return the hour that local time gains or loses at each row, where the clocks of some zone did so."""
    changes = np.zeros(len(instants))
    if not clock.dated or clock.zoned or not 0 < abs(step) <= HOUR:
        return changes
    jumps = np.diff(instants) - step
    is_about_an_hour = np.abs(np.abs(jumps) - HOUR) < min(abs(step) / 2, 60)
    for row in np.flatnonzero(is_about_an_hour):
        direction = np.sign(jumps[row] * step)  # the step is negative in a file that runs backwards
        if clocks_move(instants[row : row + 2].mean(), int(HOUR * direction)):
            changes[row + 1] = HOUR * np.sign(jumps[row])
    return changes
