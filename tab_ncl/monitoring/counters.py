"""Running totals, whose increments are what can be anomalous."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

_FEWEST_ROWS = 20
_AFTER_A_RESET = 10, 0.05  # at most: usual increments, or the share of the total before it
_COUNTER_NAME = re.compile(r".*(total|count|counter|cumulative)", re.IGNORECASE)


def is_counter(column: pd.Series) -> bool:
    """Whether it rises unevenly and never falls, but for a few resets to near zero."""
    values = column.dropna().to_numpy()
    steps = np.diff(values)
    if len(values) < _FEWEST_ROWS or values.min() < 0:
        return False
    falls = steps < 0
    rises = steps[steps > 0]
    named = bool(_COUNTER_NAME.fullmatch(str(column.name)))
    resets = falls.sum() <= max(len(steps) / 100, 2) and (values[1:][falls] < values[:-1][falls] / 2).all()
    return bool(
        resets and len(rises) > len(steps) * (0.05 if named else 0.5) and (named or rises.std() > 0.01 * rises.mean())
    )


@dataclass
class Counter:
    """A running total's latest reading. It is saved as JSON.

    Attributes:
        usual: Its growth in a step.
        last: The last reading.
        before_reset: If it has not moved since a reset: the total before that.
        steps_since: From the last reading to the last row.
        steps_in_reset: From the reading of `before_reset` to the last reading.
    """

    usual: float
    last: float = np.nan
    before_reset: float = np.nan
    steps_since: float = 0
    steps_in_reset: float = 1

    def increments(self, totals: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return the growth per step, where `steps` count from the last row. A gap's growth is shared among its steps.

        Only a fall to near zero is a reset, which counts as usual growth. If the reading stays there and the old total
        then comes back, the meter was only not read, and it has grown by the difference from that total.
        """
        known = np.isfinite(totals)
        readings = np.append(self.last, totals[known])
        times = np.append(-self.steps_since, steps[known])
        before, after = readings[:-1], readings[1:]
        apart = np.maximum(np.diff(times), 1)
        near_zero = np.maximum(_AFTER_A_RESET[0] * self.usual * apart, _AFTER_A_RESET[1] * before)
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
