"""Running totals, whose increments are what can be anomalous."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

_FEWEST_ROWS = 20  # in fewer, any channel may happen to rise
_INCREMENTS_AFTER_A_RESET = 10  # a fall is a reset if it leaves no more than this many usual increments,
_SHARE_AFTER_A_RESET = 0.05  # or no more than this share of the total
_COUNTER_NAME = re.compile(r".*(total|count|counter|cumulative)", re.IGNORECASE)


def is_counter(column: pd.Series) -> bool:
    """Whether a column is a running total: it rises unevenly and never falls, but for a few resets."""
    values = column.dropna().to_numpy()
    if len(values) < _FEWEST_ROWS or values.min() < 0:
        return False
    steps = np.diff(values)
    falls = steps < 0
    falls_are_few = falls.sum() <= max(len(steps) / 100, 2)
    falls_are_deep = (values[1:][falls] < values[:-1][falls] / 2).all()
    if not (falls_are_few and falls_are_deep):
        return False

    rises = steps[steps > 0]
    if _COUNTER_NAME.fullmatch(str(column.name)):  # with such a name, it may also rise seldom or evenly
        return len(rises) > 0.05 * len(steps)
    return bool(len(rises) > 0.5 * len(steps) and rises.std() > 0.01 * rises.mean())


@dataclass
class Counter:
    """A running total's latest reading. It is saved as JSON.

    Attributes:
        usual: Its usual growth in a step.
        last: The last reading.
        before_reset: If it has not moved since a reset: the total before that.
        steps_since: The steps from the last reading to the last row.
        steps_in_reset: The steps from the reading of `before_reset` to the last reading.
    """

    usual: float
    last: float = np.nan
    before_reset: float = np.nan
    steps_since: float = 0
    steps_in_reset: float = 1

    def increments(self, totals: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return the growth per step (T,) of new `totals`, whose times in `steps` count from the last row.

        The growth over a gap is shared among its steps. Only a fall to near zero is a reset, which counts as usual
        growth.
        If the reading stays there and the old total then comes back, the meter was only not read, and it has grown by
        the
        difference from that total.
        """
        known = np.isfinite(totals)
        readings = np.append(self.last, totals[known])
        times = np.append(-self.steps_since, steps[known])
        before = readings[:-1]
        after = readings[1:]
        apart = np.maximum(np.diff(times), 1)
        near_zero = np.maximum(_INCREMENTS_AFTER_A_RESET * self.usual * apart, _SHARE_AFTER_A_RESET * before)
        is_reset = (after < before) & (after <= near_zero)
        # For each reading: the last one that differed from its predecessor. The first stands for all earlier ones.
        last_move = np.maximum.accumulate(np.where(np.append(True, after != before), np.arange(len(readings)), 0))
        old_totals = np.append(self.before_reset, np.where(is_reset, before, np.nan))[last_move]
        old_times = np.append(times[0] - self.steps_in_reset, times[:-1])[last_move]
        since_old_total = (after - old_totals[:-1]) / np.maximum(times[1:] - old_times[:-1], 1)
        growth = np.where(after >= old_totals[:-1], since_old_total, (after - before) / apart)
        increments = totals.copy()
        increments[known] = np.where(is_reset | np.isnan(before), self.usual, growth)
        self.last = float(readings[-1])
        self.before_reset = float(old_totals[-1])
        self.steps_since = float(steps[-1] - times[-1])
        self.steps_in_reset = float(times[-1] - old_times[-1])
        return increments
