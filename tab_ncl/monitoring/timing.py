"""What a series' timestamps say: its step, its calendar period, and whether its rows are evenly spaced."""

from dataclasses import replace
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.methods.alarms.season import FEWEST_CYCLES
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock

_DAY = 86_400
_LONGEST_PERIOD, _MOST_ROWS = 100_000, 50_000_000


def step_of(clock: Clock | None) -> float | None:
    """The usual time from one row to the next, in seconds if the clock is dated."""
    steps = np.diff(clock.instants) if clock else np.empty(0)
    return float(np.quantile(steps[steps > 0], 0.5, method="lower")) if (steps > 0).any() else None


def report_irregular_steps(clock: Clock | None, step: float | None) -> None:
    if (
        clock
        and step
        and len(clock.instants) > 1
        and (uneven := np.abs(np.diff(clock.instants) / step - 1) > 0.25).mean() > 0.05
    ):
        usual = pd.Timedelta(seconds=step) if clock.dated else f"{step:g}"
        warn(
            f"The steps are irregular: {uneven.mean():.0%} differ from the usual {usual}. --resample evens them.",
            stacklevel=2,
        )


def calendar_period(clock: Clock | None, step: float | None) -> int:
    """Rows in a week if the rows cover a few, or else in a day. 0 if neither can be learnt."""
    if clock and clock.dated and step:
        for seconds in (7 * _DAY, _DAY):
            rows = seconds / step
            if (
                np.ptp(clock.instants) >= (FEWEST_CYCLES - 0.1) * seconds
                and abs(rows - round(rows)) < 1e-6
                and 1 < rows <= _LONGEST_PERIOD
            ):
                return round(rows)
    return 0


def resampled(table: Table, rule: str) -> Table:
    """The mean of each step, which is `rule` or, for `auto`, the usual one. A step without rows is blank."""
    clock = table.clock
    if clock is None or not clock.dated:
        raise TabNclError("--resample needs a column of timestamps.")
    try:
        step = (
            step_of(clock) if rule == "auto" else pd.Timedelta(pd.tseries.frequencies.to_offset(rule)).total_seconds()
        )
    except ValueError as error:
        raise TabNclError(f"--resample takes a step such as 30s, 5min, 1h or 1D, not {rule!r}.") from error
    if not step or step < 0 or np.ptp(clock.instants) / step > _MOST_ROWS:
        raise TabNclError(f"--resample {rule} must give between 1 and {_MOST_ROWS:,} rows.")
    slots = np.floor(clock.instants / step + (0.5 if rule == "auto" else 1e-9)).astype(np.int64)
    grid = np.arange(slots[0], slots[-1] + 1)
    times = pd.Series(pd.to_datetime(grid * step, unit="s"), name=clock.written.name)
    return replace(
        table,
        channels=table.channels.groupby(slots).mean().reindex(grid).reset_index(drop=True),
        clock=replace(clock, written=times.astype(str), instants=grid * step),
        labels=None if table.labels is None else np.isin(grid, slots[table.labels]),
        ids=None if table.ids is None else table.ids.iloc[np.zeros(len(grid), int)],
    )
