"""Whether a series' rows are evenly spaced, and making them so."""

from dataclasses import replace
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock
from tab_ncl.signal.calendar import usual_step

_MOST_ROWS = 50_000_000


def report_irregular_steps(clock: Clock | None) -> None:
    step = usual_step(clock.instants) if clock else None
    if clock and step and (uneven := np.abs(np.diff(clock.instants) / step - 1) > 0.25).mean() > 0.05:
        usual = pd.Timedelta(seconds=step) if clock.dated else f"{step:g}"
        warn(
            f"The steps are irregular: {uneven.mean():.0%} differ from the usual {usual}. --resample evens them.",
            stacklevel=2,
        )


def resampled(table: Table, rule: str) -> Table:
    """The mean of each step, which is `rule` or, for `auto`, the usual one. A step without rows is blank."""
    clock = table.clock
    if clock is None or not clock.dated:
        raise TabNclError("--resample needs a column of timestamps.")
    try:
        step = (
            usual_step(clock.instants)
            if rule == "auto"
            else pd.Timedelta(pd.tseries.frequencies.to_offset(rule)).total_seconds()
        )
    except ValueError as error:
        raise TabNclError(f"--resample takes a step such as 30s, 5min, 1h or 1D, not {rule!r}.") from error
    if not step or step < 0 or np.ptp(clock.instants) / step > _MOST_ROWS:
        raise TabNclError(f"--resample {rule} must give between 1 and {_MOST_ROWS:,} rows.")
    steps = np.floor(clock.instants / step + (0.5 if rule == "auto" else 1e-9)).astype(np.int64)
    grid = np.arange(steps[0], steps[-1] + 1)
    offsets = (clock.local - clock.instants)[np.searchsorted(steps, grid, "right") - 1]
    times = pd.Series(pd.to_datetime(grid * step, unit="s"), name=clock.written.name)
    return replace(
        table,
        channels=table.channels.groupby(steps).mean().reindex(grid).reset_index(drop=True),
        clock=replace(clock, written=times.astype(str), instants=grid * step, local=grid * step + offsets),
        labels=None if table.labels is None else np.isin(grid, steps[table.labels]),
        ids=None if table.ids is None else table.ids.iloc[np.zeros(len(grid), int)],
    )
