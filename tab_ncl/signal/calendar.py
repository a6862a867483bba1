"""What rows' times say: their step, and the seasons of the calendar. Times are in seconds since 1970."""

import numpy as np

DAY = 86_400


def usual_step(times: np.ndarray) -> float | None:
    """The usual time from one row to the next."""
    steps = np.diff(times)
    return float(np.quantile(steps[steps > 0], 0.5, method="lower")) if (steps > 0).any() else None
