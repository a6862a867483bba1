"""Which windows a series is cut into, and which output of which window belongs to each point."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

PADDING_SAMPLE = 5
CHUNK = 512
"""Windows in memory at a time, and in one cache entry."""


class Workload(NamedTuple):
    """Windows of one channel that a backbone will see, at most."""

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
    """Return one of those `rows` of a sliding view for each distinct window, and each row's place among them."""
    length = windows.shape[1]
    # Two stretches are equal when both their halves are, so labels for a stretch double in reach each round.
    labels, seen = pd.factorize(np.concatenate([windows[0], windows[1:, -1]]))
    reach = 1
    while reach < length and len(seen) < len(labels):
        step = min(reach, length - reach)
        labels, seen = pd.factorize(labels[:-step] * len(seen) + labels[step:])
        reach += step
    place, _ = pd.factorize(labels[rows])
    return rows[np.unique(place, return_index=True)[1]], place


@dataclass(frozen=True)
class Layout:
    """A window scores its own last `horizon` points if it reconstructs, and the next `horizon` if it forecasts."""

    context: int
    horizon: int
    reconstructs: bool
    forecasts: bool
    repeats_forecast: bool = False
    """Whether the first forecast step stands for the whole input window, as in TAB's own adapters."""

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
        return np.unique(np.concatenate([ends[:: self.horizon] for ends in self.scoring_ends(length)]))

    def training_ends(self, length: int, shots: int, sampling: str, seed: int) -> np.ndarray:
        """Return the ends of the training windows.

        They are full windows if the training part has enough, and otherwise those with the least padding.
        """
        last = max(length - self.forecast_rows, 0)
        first = max(min(self.context, last + 1 - shots), 0)
        candidates = np.arange(first, last + 1)
        shots = min(shots, len(candidates))
        random = np.random.default_rng(seed)
        if sampling == "spread":
            return np.array([random.choice(stretch) for stretch in np.array_split(candidates, shots)])
        return np.sort(random.choice(candidates, shots, replace=False))
