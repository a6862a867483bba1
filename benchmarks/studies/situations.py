"""Small seeded series on which it is clear what should be flagged. The tests use them too."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter


class Situation(NamedTuple):
    frame: pd.DataFrame
    events: tuple[tuple[int, int], ...] = ()
    kind: str = ""
    grace: int = 32

    def is_right(self, flags: np.ndarray) -> bool:
        """Every event has a flagged row, and at most 1% of the rows are flagged further than `grace` from one."""
        far = np.ones(len(flags), bool)
        for start, stop in self.events:
            far[max(start - self.grace, 0) : stop + self.grace] = False
        return all(flags[start:stop].any() for start, stop in self.events) and flags[far].sum() <= 0.01 * len(flags)


def _timed(values: Any, step: str, **more: Any) -> pd.DataFrame:
    times = pd.date_range("2024-01-01", periods=len(values), freq=step)
    return pd.DataFrame({"timestamp": times, "value": np.round(values, 5), **more})


def _cycle(rows: int, period: float) -> np.ndarray:
    return np.sin(2 * np.pi * np.arange(rows) / period)


def _changed(values: np.ndarray, rows: Any, to: Any) -> np.ndarray:
    values[rows] = to
    return values


def _orders(random: Generator) -> np.ndarray:
    return random.poisson(300 + 150 * _cycle(4032, 288)).astype(float)


def _stuck(random: Generator) -> np.ndarray:
    reading = 20 + lfilter([1], [1, -0.99], random.normal(0, 0.15, 3000))
    return _changed(reading, slice(2000, 2030), reading[2000])


def _traffic(random: Generator) -> np.ndarray:
    day = np.arange(5040) // 144
    return (100 + 40 * _cycle(5040, 144)) * np.where((day % 7 >= 5) | (day == 23), 0.6, 1) + random.normal(0, 3, 5040)


SITUATIONS: dict[str, Callable[[Generator], Situation]] = {
    "noise": lambda random: Situation(_timed(random.normal(size=4000), "h")),
    "daily_cycle": lambda random: Situation(_timed(100 + 40 * _cycle(2000, 24) + random.normal(0, 3, 2000), "h")),
    "exact_sine": lambda random: Situation(_timed(np.sin(np.arange(2000) / 5 + random.uniform(0, 6)), "h")),
    "ramp": lambda random: Situation(_timed(np.arange(2000) * random.uniform(0.05, 0.2), "h")),
    "sparse_counts": lambda random: Situation(_timed(random.poisson(0.01, 4000), "h")),
    "lively_weekends": lambda random: Situation(
        _timed(100 + np.where(np.arange(728) % 7 < 5, random.normal(0, 2, 728), random.uniform(0, 100, 728)), "D")
    ),
    "still_setpoint": lambda random: Situation(
        _timed(
            100 + 40 * _cycle(3000, 24) + random.normal(0, 3, 3000),
            "h",
            setpoint=_changed(np.full(3000, 50.0), 2000, 50.00005),
        )
    ),
    "early_spike": lambda random: Situation(
        _timed(_changed(random.uniform(400, 600, 260), 48, 1250), "D"), ((48, 49),), "spike", 4
    ),
    "two_close_spikes": lambda random: Situation(
        _timed(_changed(random.normal(10, 1, 3000), [2000, 2002], 40), "min"), ((2000, 2001), (2002, 2003)), "spike", 4
    ),
    "outage_as_blank_cells": lambda random: Situation(
        _timed(_changed(_orders(random), slice(3000, 3006), np.nan), "5min"), ((3000, 3006),), "missing"
    ),
    "outage_as_absent_rows": lambda random: Situation(
        _timed(_orders(random), "5min").drop(range(3000, 3006)), ((2999, 3001),), "missing"
    ),
    "lasting_step": lambda random: Situation(
        _timed(np.repeat([50, 35], 500) + random.normal(size=1000), "D"), ((496, 504),), "level"
    ),
    "stuck_sensor": lambda random: Situation(_timed(_stuck(random), "10min"), ((2000, 2030),), "flat"),
    "quiet_wednesday": lambda random: Situation(_timed(_traffic(random), "10min"), ((3312, 3456),), "level", 144),
}
