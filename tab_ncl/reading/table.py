"""A user's table: its series, and their order in time."""

from dataclasses import dataclass, replace
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.reading.times import Clock, without_clock_changes


@dataclass(frozen=True)
class Table:
    channels: pd.DataFrame
    """Its index is each row's number in the file, from 0."""
    clock: Clock | None
    labels: np.ndarray | None
    has_header: bool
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
        """By name. A file of one series gives it the empty name."""
        if self.ids is None:
            return {"": self}
        first, *others = (column.astype(object).fillna("").astype(str) for _, column in self.ids.items())
        names = first.str.cat(others, sep=", ") if others else first
        return {str(name): self.rows(rows) for name, rows in names.groupby(names, sort=False).indices.items()}

    def in_time_order(self) -> "Table":
        """A row without a readable time stays after the row above it."""
        if self.clock is None or np.isnan(self.clock.instants).all():
            return replace(
                self,
                clock=self.clock
                and replace(self.clock, instants=np.arange(len(self.channels), dtype=float), dated=False),
            )
        instants, changes = without_clock_changes(self.clock)
        known = pd.Series(instants).dropna()
        for count, problem in [
            (changes, "change(s) of the clocks were allowed for"),
            (
                (known.diff() < 0).sum(),
                "timestamp(s) are out of order; rows are scored in time order, and written in file order",
            ),
            (known.duplicated().sum(), "timestamp(s) are repeated; if the file holds several series, give --id-column"),
            (len(instants) - len(known), "timestamp(s) are missing or unreadable; those rows stay where they are"),
        ]:
            if count:
                warn(f"{count:,} {problem}.", stacklevel=2)
        filled = pd.Series(instants).interpolate(limit_direction="both").to_numpy()
        return replace(self, clock=replace(self.clock, instants=filled)).rows(np.argsort(filled, kind="stable"))
