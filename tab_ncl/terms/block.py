"""What a term is asked to score, and how far around a row it may look."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
    slots: np.ndarray | None = None
    """Each row's time, in steps since 1970, if that is known."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def channels(self) -> int:
        return self.values.shape[1] if self.columns is None else len(self.columns)

    def channel(self, index: int, causal: bool = True) -> np.ndarray:
        """One standardised channel (T,)."""
        return self.standardiser.channel(self.values, index if self.columns is None else self.columns[index], causal)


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
