"""Running totals, whose increments are what can be anomalous."""

import re

import numpy as np
import pandas as pd

_FEWEST_ROWS = 20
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


def increments(totals: np.ndarray, steps: np.ndarray, before: tuple[float, float], usual: float) -> np.ndarray:
    """Growth per step. What grew during a gap is shared among its steps; after a reset, growth is the `usual` one.

    Args:
        steps: Each row's time, in steps from the first.
        before: The last total before the first row, or NaN, and its step.
    """
    known = pd.DataFrame({"total": np.append(before[0], totals), "step": np.append(before[1], steps)})
    changes = known.dropna().diff()
    growth = changes["total"] / changes["step"].clip(lower=1)
    return growth.where(growth >= 0, usual).reindex(known.index).to_numpy()[1:]
