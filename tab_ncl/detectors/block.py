"""The rows that a detector is asked to score, what it says about them, and how far around a row it may look."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

_FURTHEST = 1e12  # in training deviations; further would overflow float32 once squared


@dataclass(frozen=True)
class Standardiser:
    """Each channel's mean and deviation over the training part."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, train: np.ndarray) -> "Standardiser":
        # Measuring from the first row makes a constant channel's deviation exactly zero, whatever its level.
        moments = np.array([(offsets.mean(), offsets.std()) for offsets in (x - x[0] for x in train.T)])
        return cls(train[0] + moments[:, 0], moments[:, 1].copy())

    def channel(self, values: np.ndarray, index: int, causal: bool = False) -> np.ndarray:
        """A channel that was constant in training is measured by its own departures: all of them, or the first."""
        centred = values[:, index] - self.mean[index]
        unit = self.deviation[index]
        if unit == 0 and centred.any():
            unit = _first_departure(centred) if causal else np.sqrt(np.mean(centred**2))
        return np.clip(centred / (unit or 1.0), -_FURTHEST, _FURTHEST)

    def settled(self, values: np.ndarray) -> "Standardiser":
        """With the unit of each constant channel that departs in `values` fixed for good."""
        deviation = self.deviation.copy()
        for index in np.flatnonzero(deviation == 0):
            deviation[index] = _first_departure(values[:, index] - self.mean[index])
        return Standardiser(self.mean, deviation)


def _first_departure(centred: np.ndarray) -> float:
    return abs(centred[(centred != 0).argmax()])


@dataclass(frozen=True)
class Block:
    """Consecutive raw rows (T, D)."""

    values: np.ndarray
    standardiser: Standardiser
    train_start: int | None = None
    """The row at which the training part starts, negative if before the block; None if they are unrelated."""
    position: int = 0
    """How many rows of a stream came before the block."""
    first_wanted: int = 0
    """Rows before this are only context, and their scores are not used."""
    columns: Sequence[int] | None = None
    """The channels that are meant, if not all."""
    times: np.ndarray | None = None
    """Each row's time by the local clock, in seconds since 1970, if that is known."""
    blank: np.ndarray | None = None
    """(T, D): the cells that were gaps, and hold the value before them. None if there are none."""
    carried: dict[str, np.ndarray] | None = None
    """For a detector that learns from row to row: what it knew just before the block."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def channels(self) -> int:
        return self.values.shape[1] if self.columns is None else len(self.columns)

    def channel(self, index: int, causal: bool = True) -> np.ndarray:
        """One standardised channel (T,)."""
        return self.standardiser.channel(self.values, index if self.columns is None else self.columns[index], causal)

    def each_channel(self) -> Iterator[np.ndarray]:
        return map(self.channel, range(self.channels))

    def table(self, dtype: type = np.float64, causal: bool = True) -> np.ndarray:
        """All the standardised channels (T, D)."""
        rows: np.ndarray = np.empty((len(self), self.channels), dtype)
        for index in range(self.channels):
            rows[:, index] = self.channel(index, causal)
        return rows

    def rows(self, start: int, end: int | None = None) -> "Block":
        """A copy of those rows, which keeps its place in the series."""
        return replace(
            self,
            values=self.values[start:end].copy(),
            train_start=None if self.train_start is None else self.train_start - start,
            position=self.position + start,
            first_wanted=0,
            times=None if self.times is None else self.times[start:end].copy(),
            blank=None if self.blank is None else self.blank[start:end].copy(),
            carried=None if start else self.carried,
        )


@dataclass
class Explanation:
    """Filled in while a block is scored."""

    by_channel: np.ndarray
    by_term: dict[str, np.ndarray] = field(default_factory=dict)
    threshold: float | None = None
    """Given by the caller, who then gets `bands` from a detector that forecasts."""
    bands: np.ndarray | None = None
    """(3, T, D): each cell's expected value, and the lowest and highest that stay under the threshold."""


def mean_over_channels(channels: Iterable[np.ndarray], by_channel: np.ndarray | None) -> np.ndarray:
    """Holds one channel's scores at a time, and copies them into `by_channel` if that is given."""
    total, count = np.zeros(1), 0
    for count, scores in enumerate(channels, 1):
        total = total + scores
        if by_channel is not None:
            by_channel[:, count - 1] = scores
    return total / count


class Reach(NamedTuple):
    """A row's score depends on no row more than `back` before it or `ahead` after it."""

    back: int
    ahead: int
    stride: int = 1
    """Scores stay the same only if a multiple of this many rows is cut from the start."""


def widest(reaches: Iterable[Reach | None]) -> Reach | None:
    """The reach of several terms together. None stands for the whole span."""
    known = list(reaches)
    if None in known:
        return None
    backs, aheads, strides = zip(*known, strict=True)
    return Reach(max(backs), max(aheads), math.lcm(*strides))
