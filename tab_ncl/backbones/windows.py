"""Which windows a series is cut into, and which output of which window belongs to each point."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

PADDING_SAMPLE = 5
"""The time before a series is filled with the median of this many of its first points."""
CHUNK = 512
"""Windows in memory at a time, and in one cache entry."""


class Workload(NamedTuple):
    """How many `windows` of one `length` a backbone must encode for a channel, and whether features are `pooled`."""

    length: int
    windows: int
    pooled: bool = False


def windows_by_end(x: np.ndarray, length: int) -> np.ndarray:
    """Return a view (T + 1, length) whose row e is the window that ends just before point e.

    The time before the series is filled with the median of its first points, so that a spike there stays a spike.
    """
    padding = np.full(length, np.median(x[:PADDING_SAMPLE]))
    return sliding_window_view(np.concatenate([padding, x]), length)


def distinct(windows: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find equal windows, so that each is encoded only once.

    Args:
        windows: A sliding view (N, L) of one series, as `windows_by_end` gives.
        rows: (R,): the rows of that view that are wanted.

    Returns:
        The first of `rows` for each distinct window, and for each of `rows` its position (R,) among those.
    """
    length = windows.shape[1]
    series = np.concatenate([windows[0], windows[1:, -1]])
    # Equal labels mark equal stretches of `covered` points. Two stretches are equal when both their halves are, so
    # pairing the labels doubles what they cover. Once all labels differ, longer stretches differ too.
    labels, different = pd.factorize(series)
    covered = 1
    while covered < length and len(different) < len(labels):
        shift = min(covered, length - covered)
        labels, different = pd.factorize(labels[:-shift] * len(different) + labels[shift:])
        covered += shift
    positions, _ = pd.factorize(labels[rows])
    _, firsts = np.unique(positions, return_index=True)
    return rows[firsts], positions


@dataclass(frozen=True)
class Layout:
    """Which points each window scores.

    Attributes:
        context: The points in a window.
        horizon: The points that a window scores, and so the stride from one window to the next.
        reconstructs: Whether a window scores its own last `horizon` points.
        forecasts: Whether it scores the `horizon` points after it.
        repeats_forecast: Whether the first forecast step stands for the whole input window, as in TAB's own adapters.
    """

    context: int
    horizon: int
    reconstructs: bool
    forecasts: bool
    repeats_forecast: bool = False

    @property
    def forecast_rows(self) -> int:
        return self.horizon if self.forecasts else 0

    @property
    def offsets(self) -> np.ndarray:
        """Where a window's outputs lie, relative to its end."""
        first = -self.horizon if self.reconstructs else 0
        return np.arange(first, self.forecast_rows)

    def scoring_ends(self, length: int) -> list[np.ndarray]:
        """Return for each kind of output the end (T,) of the window that scores each point."""
        block_start = np.arange(length) // self.horizon * self.horizon
        ends = []
        if self.reconstructs:
            ends.append(np.minimum(block_start + self.horizon, length))
        if self.forecasts:
            ends.append(block_start)
        return ends

    def ends(self, length: int) -> np.ndarray:
        """Return the ends of all the windows that a series of `length` points needs, in order."""
        return np.unique(np.concatenate([ends[:: self.horizon] for ends in self.scoring_ends(length)]))

    def training_ends(self, length: int, shots: int, sampling: str, seed: int) -> np.ndarray:
        """Return the ends of up to `shots` windows from a training part of `length` points.

        They are full windows if the training part has enough, and otherwise those with the least padding. With the
        `sampling` called `spread`, one is drawn from each of `shots` equal stretches.
        """
        last = max(length - self.forecast_rows, 0)
        first = max(min(self.context, last + 1 - shots), 0)
        candidates = np.arange(first, last + 1)
        shots = min(shots, len(candidates))
        random = np.random.default_rng(seed)
        if sampling == "spread":
            return np.array([random.choice(stretch) for stretch in np.array_split(candidates, shots)])
        return np.sort(random.choice(candidates, shots, replace=False))
