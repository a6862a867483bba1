"""A user's table: its series, and their order in time."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.reading.options import Reading
from tab_ncl.reading.times import DAY, HOUR, Clock
from tab_ncl.reading.zones import clocks_move

_STRAY_STEPS, _STRAY_SECONDS = 100, 300 * DAY  # a row that is further than both from its neighbours has a wrong year


@dataclass(frozen=True)
class Table:
    channels: pd.DataFrame
    """Its index is each row's number in the file, from 0."""
    clock: Clock | None
    labels: np.ndarray | None
    has_header: bool
    reading: Reading
    ids: pd.DataFrame | None = None
    """In a file of many series, the columns that say which one each row belongs to."""

    def rows(self, chosen: np.ndarray) -> "Table":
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
        return {series_name(cells.iloc[rows[0]]): self.rows(rows) for rows in sorted(groups, key=lambda rows: rows[0])}

    def in_time_order(self, last: float | None = None, step: float | None = None, sort: bool = True) -> "Table":
        """Return the rows in the order of their times. A row without a readable time stays after the row above it.

        Args:
            last: The instant of the row that came before these, in an earlier file.
            step: The usual one, if it is known. Both help where the rows are few.
            sort: Whether rows are moved, as those of a pipe cannot be.
        """
        clock = self.clock
        if clock is None:
            return self
        instants = np.append(np.nan if last is None else last, clock.instants)
        if np.isnan(instants).all():
            return replace(self, clock=replace(clock, instants=np.arange(len(instants) - 1.0), dated=False))
        if clock.only_times_of_day:
            instants[np.isfinite(instants)] = np.unwrap(instants[np.isfinite(instants)], period=DAY)
        usual = step or pd.Series(instants).diff().replace(0, np.nan).median()
        unread = np.isnan(instants[1:]).sum()
        for row in _strays(instants, usual) if clock.dated else ():
            warn(f"The time {clock.written[row - 1]} is far from its neighbours', and is not believed.", stacklevel=2)
            instants[row] = np.nan
        offsets = pd.Series(clock.local - clock.instants).ffill().bfill().fillna(0).to_numpy()
        instants = _filled(instants, usual)
        local = instants[1:] + offsets
        changes = _clock_changes(instants, usual, clock)
        # The last rows keep their own time, so that a later file follows on.
        last_change = changes.sum() if usual > 0 else 0
        before, instants = np.split(instants - changes.cumsum() + last_change, [1])
        steps = np.diff(instants)
        repeated = pd.Series(instants).duplicated().sum()
        for count, problem in [
            (np.count_nonzero(changes), "change(s) of the clocks were allowed for"),
            (
                (steps < 0).sum() if sort else 0,
                "timestamp(s) are out of order; rows are scored in time order, and written in file order",
            ),
            (repeated, "timestamp(s) are repeated; if the file holds several series, give --id-column"),
            (unread, "timestamp(s) are missing or unreadable; those rows stay where they are"),
        ]:
            if count:
                warn(f"{count:,} {problem}.", stacklevel=2)
        table = replace(self, clock=replace(clock, instants=instants, local=local, before=last and float(before[0])))
        return table.rows(np.argsort(instants, kind="stable")) if sort else table


def series_name(ids: Iterable[object]) -> str:
    return ", ".join(unicodedata.normalize("NFC", str(cell).strip()) or "(blank)" for cell in ids)


def _filled(instants: np.ndarray, step: float) -> np.ndarray:
    """Fill unknown times: between known ones by a straight line, and beyond them by `step`."""
    rows = np.arange(len(instants))
    step = np.nan_to_num(step)
    known = np.isfinite(instants)
    return np.where(known, instants, np.interp(rows, rows[known], (instants - rows * step)[known]) + rows * step)


def _strays(instants: np.ndarray, step: float) -> np.ndarray:
    """Return the rows that leap far from both neighbours, which agree, or from their only one."""
    rows = np.flatnonzero(np.isfinite(instants))
    far = max(_STRAY_STEPS * abs(step), _STRAY_SECONDS)
    known = instants[rows]
    leaps = np.abs(np.diff(known)) > far
    if len(known) < 3:
        return rows[1:][leaps & (rows[0] == 0)]
    returns = np.abs(known[2:] - known[:-2]) <= far
    stray = np.r_[leaps[0] and not leaps[1], leaps[:-1] & leaps[1:] & returns, leaps[-1] and not leaps[-2]]
    # A nearer leap is believed, unless the row stands in the very place that its neighbours leave free.
    fills_a_place = np.isclose(known[2:] - known[:-2], 2 * step, rtol=0.01)
    stray[1:-1] |= fills_a_place & (np.abs(known[1:-1] - known[:-2]) > _STRAY_STEPS * abs(step))
    return rows[stray & (rows > 0)]


def _clock_changes(instants: np.ndarray, step: float, clock: Clock) -> np.ndarray:
    """Return the hour that local time gains or loses at each row, where the clocks of some zone did so."""
    changes = np.zeros(len(instants))
    jumps = np.diff(instants) - step
    if clock.dated and not clock.zoned and 0 < abs(step) <= HOUR:
        for row in np.flatnonzero(np.abs(np.abs(jumps) - HOUR) < min(abs(step) / 2, 60)):
            if clocks_move(instants[row : row + 2].mean(), int(HOUR * np.sign(jumps[row] * step))):
                changes[row + 1] = HOUR * np.sign(jumps[row])
    return changes
