"""Whether a series' rows are evenly spaced, and making them so."""

from dataclasses import dataclass, replace
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock
from tab_ncl.signal.calendar import DAY, usual_step

_MOST_ROWS = 50_000_000  # that `--resample` may make
_UNEVEN = 0.25  # of a step, by which a row may be off the grid
_IRREGULAR_SHARE = 0.05  # of the steps; with more off the grid, the user is told


@dataclass
class OpenStep:
    """The last step of `--resample`, if the next file may hold more of its rows. It is saved as JSON.

    Attributes:
        last_instant: The time of its last row so far.
        sums: The sum of its values so far, by channel.
        counts: The number of those values, by channel.
    """

    last_instant: float
    sums: dict[str, float]
    counts: dict[str, int]


def report_irregular_steps(clock: Clock | None) -> None:
    """Warn if many rows are off the grid. A gap that ends at the same time each day is only a closing time."""
    step = usual_step(clock.instants) if clock else None
    if not clock or not step:
        return
    uneven = np.abs(np.diff(clock.instants) / step - 1) > _UNEVEN
    if clock.dated and uneven.any():
        openings = pd.Series(clock.local[1:][uneven] % DAY)
        uneven[uneven] = openings.map(openings.value_counts(normalize=True)) < 1 / 3
    if uneven.mean() > _IRREGULAR_SHARE:
        usual = pd.Timedelta(seconds=step) if clock.dated else f"{step:g}"
        warn(
            f"The steps are irregular: {uneven.mean():.0%} differ from the usual {usual}. --resample evens them.",
            stacklevel=2,
        )


def resampled(table: Table, rule: str, earlier: OpenStep | None = None) -> tuple[Table, OpenStep | None]:
    """Return the mean of each step, and the last step if it is still open. A step without rows is blank.

    Args:
        table: Rows in time order.
        rule: The step, or `auto` for the usual one.
        earlier: The step that the file before this one left open. Its rows count too.
    """
    clock = table.clock
    if clock is None or not clock.dated:
        raise TabNclError("--resample needs a column of timestamps.")
    step = _step_of(rule, clock)

    def step_numbers(instants: np.ndarray) -> np.ndarray:
        # A step that the user names starts at its time. Under `auto`, a row goes to the nearest step.
        return np.floor(instants / step + (0.5 if rule == "auto" else 1e-9)).astype(np.int64)

    steps = step_numbers(clock.instants)
    sums = table.channels.groupby(steps).sum()
    counts = table.channels.groupby(steps).count()
    if earlier and earlier.sums.keys() == set(table.channels):
        (shared,) = step_numbers(np.array([earlier.last_instant]))
        if shared <= steps[-1]:
            new_rows = table.channels[(steps == shared) & (clock.instants > earlier.last_instant)]
            sums.loc[shared] = new_rows.sum() + pd.Series(earlier.sums)
            counts.loc[shared] = new_rows.count() + pd.Series(earlier.counts)
    open_step = None
    next_row = clock.instants[-1:] + (usual_step(clock.instants) or 0)
    if step_numbers(next_row)[0] == steps[-1]:
        last_instant = max(clock.instants[-1], earlier.last_instant if earlier else -np.inf)
        open_step = OpenStep(float(last_instant), sums.loc[steps[-1]].to_dict(), counts.loc[steps[-1]].to_dict())
    grid = np.arange(sums.index.min(), steps[-1] + 1)
    # After an open step, a long outage is left as absent rows, and not made into blank ones.
    grid = grid[(grid >= steps[0]) | (grid == grid[0])]
    latest_rows = np.maximum(np.searchsorted(steps, grid, "right") - 1, 0)  # each step takes its zone from that row
    offsets = (clock.local - clock.instants)[latest_rows]
    written = _written(grid * step, offsets, clock)
    evened = replace(
        table,
        channels=(sums / counts).reindex(grid).reset_index(drop=True),
        clock=replace(clock, written=written, instants=grid * step, local=grid * step + offsets),
        labels=None if table.labels is None else np.isin(grid, steps[table.labels]),
        ids=None if table.ids is None else table.ids.iloc[np.zeros(len(grid), int)],
    )
    return evened, open_step


def _step_of(rule: str, clock: Clock) -> float:
    """Return the step that `--resample` names, in seconds."""
    try:
        if rule == "auto":
            step = usual_step(clock.instants)
        else:
            step = pd.Timedelta(pd.tseries.frequencies.to_offset(rule)).total_seconds()
    except ValueError as error:
        raise TabNclError(f"--resample takes a step such as 30s, 5min, 1h or 1D, not {rule!r}.") from error
    if not step or step < 0 or np.ptp(clock.instants) / step > _MOST_ROWS:
        raise TabNclError(f"--resample {rule} must give between 1 and {_MOST_ROWS:,} rows.")
    return step


def _written(instants: np.ndarray, offsets: np.ndarray, clock: Clock) -> pd.Series:
    """Return the times as text, by the clock that the source wrote them in."""
    if clock.written_in_utc:
        offsets = np.zeros(len(instants))
    texts = pd.Series(pd.to_datetime(instants + offsets, unit="s"), name=clock.written.name)
    if not (clock.zoned and offsets.any()):
        return texts.astype(str)
    minutes = pd.Series(np.round(offsets / 60).astype(int))
    zones = {each: f"{'-' if each < 0 else '+'}{abs(each) // 60:02}:{abs(each) % 60:02}" for each in minutes.unique()}
    texts = texts.astype(str)
    texts = texts.where(texts.str.contains(":"), texts + " 00:00:00")  # a zone cannot follow a bare date
    return (texts + minutes.map(zones)).rename(clock.written.name)
