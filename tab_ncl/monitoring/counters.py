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
    falls, rises = steps < 0, steps[steps > 0]
    named = bool(_COUNTER_NAME.fullmatch(str(column.name)))
    resets = falls.sum() <= max(len(steps) / 100, 2) and (values[1:][falls] < values[:-1][falls] / 2).all()
    return bool(
        resets and len(rises) > len(steps) * (0.05 if named else 0.5) and (named or rises.std() > 0.01 * rises.mean())
    )


@dataclass
class Counter:
    usual: float
    """Its growth in a step."""
    last: float = np.nan
    before_reset: float = np.nan
    """If the last reading was a reset: the total before it."""
    steps_since: float = 0
    """From the last reading to the last row."""

    def increments(self, totals: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Growth per step, where `steps` count from the last row. What grew during a gap is shared among its steps.

        Only a fall to near zero is a reset, which counts as usual growth, and not if the old total is back at once.
        """
        known, found = np.isfinite(totals), totals.copy()
        readings, times = np.append(self.last, totals[known]), np.append(-self.steps_since, steps[known])
        before, after, apart = readings[:-1], readings[1:], np.maximum(np.diff(times), 1)
        reset = (after < before) & (
            after <= np.maximum(_AFTER_A_RESET[0] * self.usual * apart, _AFTER_A_RESET[1] * before)
        )
        earlier = np.append(self.before_reset, np.where(reset, before, np.nan))
        growth = np.where(after >= earlier[:-1], (after - earlier[:-1]) / (apart + 1), (after - before) / apart)
        found[known] = np.where(reset | np.isnan(before), self.usual, growth)
        self.last, self.before_reset, self.steps_since = map(float, (readings[-1], earlier[-1], steps[-1] - times[-1]))
        return found
