"""The rows that a method is given, and how far around a row it may look."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

_FURTHEST = 1e12  # in training deviations; further would overflow float32 once squared


@dataclass(frozen=True)
class Standardiser:
    """Each channel's mean and deviation over the training part."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, train: np.ndarray) -> "Standardiser":
        means = []
        deviations = []
        for channel in train.T:
            # Measuring from the first row makes a constant channel's deviation exactly zero, whatever its level.
            offsets = channel - channel[0]
            means.append(channel[0] + offsets.mean())
            deviations.append(offsets.std())
        return cls(np.array(means), np.array(deviations))

    def channel(self, values: np.ndarray, index: int, causal: bool = False) -> np.ndarray:
        """Return the channel `index` of `values` (T, D), standardised.

        A channel that was constant in training has no deviation to divide by. Its unit is then the root mean square of
        its
        departures in `values` or, if `causal`, the size of the first.
        """
        centred = values[:, index] - self.mean[index]
        unit = self.deviation[index]
        if unit == 0 and centred.any():
            unit = _first_departure(centred) if causal else np.sqrt(np.mean(centred**2))
        return np.clip(centred / (unit or 1.0), -_FURTHEST, _FURTHEST)

    def settled(self, values: np.ndarray) -> "Standardiser":
        """Return a copy in which each constant channel that departs in `values` has its unit fixed for good."""
        deviation = self.deviation.copy()
        for index in np.flatnonzero(deviation == 0):
            deviation[index] = _first_departure(values[:, index] - self.mean[index])
        return Standardiser(self.mean, deviation)


def _first_departure(centred: np.ndarray) -> float:
    """Return the size of the first value that is not zero, or 0 if there is none."""
    return abs(centred[(centred != 0).argmax()])


@dataclass(frozen=True)
class Rows:
    """Consecutive rows of one series, as a method is given them.

    Attributes:
        values: (T, D), in the series' own units and without gaps.
        standardiser: The training part's mean and deviation, which `channel` and `table` apply.
        train_start: The row at which the training part starts, negative if before these; None if they are unrelated.
        position: How many rows of a stream came before these.
        first_wanted: Rows before this are only context, and their scores are not used.
        times: Each row's time by the local clock, in seconds since 1970, if that is known.
        step: The usual seconds from one dated row to the next.
        blank: (T, D): the cells that were gaps, and hold the value before them. None if there are none.
        stream_state: For a method that learns from row to row: the `Scores.stream_state` of the rows before these.
    """

    values: np.ndarray
    standardiser: Standardiser
    train_start: int | None = None
    position: int = 0
    first_wanted: int = 0
    times: np.ndarray | None = None
    step: float | None = None
    blank: np.ndarray | None = None
    stream_state: Any = None

    @classmethod
    def for_training(cls, values: np.ndarray, **more: Any) -> "Rows":
        """Return `values` (T, D) as a training part, which is standardised by itself. `more` are further fields."""
        return cls(values, Standardiser.of(values), 0, **more)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def channels(self) -> int:
        return self.values.shape[1]

    def channel(self, index: int, causal: bool = True) -> np.ndarray:
        """Return one standardised channel (T,)."""
        return self.standardiser.channel(self.values, index, causal)

    def each_channel(self, causal: bool = True) -> Iterator[np.ndarray]:
        return (self.channel(index, causal) for index in range(self.channels))

    def table(self, dtype: type = np.float64, causal: bool = True) -> np.ndarray:
        """Return all the standardised channels (T, D)."""
        rows: np.ndarray = np.empty((len(self), self.channels), dtype)
        for index in range(self.channels):
            rows[:, index] = self.channel(index, causal)
        return rows

    def with_gaps(self) -> np.ndarray:
        """Return the raw values, with NaN in the cells that were gaps."""
        return self.values if self.blank is None else np.where(self.blank, np.nan, self.values)

    def cut(self, start: int, end: int | None = None) -> "Rows":
        """Return the rows from `start` up to `end`. They keep their place in the series."""
        return replace(
            self,
            values=self.values[start:end],
            train_start=None if self.train_start is None else self.train_start - start,
            position=self.position + start,
            first_wanted=0,
            times=None if self.times is None else self.times[start:end],
            blank=None if self.blank is None else self.blank[start:end],
        )


class Reach(NamedTuple):
    """How far around a row its score looks.

    Attributes:
        back: The score depends on no row that is more than this before it.
        ahead: Nor does it depend on any row that is more than this after it.
        stride: Scores stay the same only if a multiple of this many rows is cut from the start.
    """

    back: int
    ahead: int
    stride: int = 1


def widest(reaches: Iterable[Reach]) -> Reach:
    """Return the reach of a sum of scores with those reaches."""
    backs, aheads, strides = zip(*reaches, strict=True)
    return Reach(max(backs), max(aheads), math.lcm(*strides))
