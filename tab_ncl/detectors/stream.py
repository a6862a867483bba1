"""Scoring rows as they arrive."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tab_ncl.backbones.windows import PADDING_SAMPLE
from tab_ncl.detectors.inputs import as_matrix
from tab_ncl.errors import TabNclError
from tab_ncl.terms.block import Block, Reach, Standardiser


@dataclass(frozen=True)
class History:
    """The latest rows that a detector has seen."""

    values: np.ndarray
    position: int
    """How many rows, counting from the start of the training part, came before these."""
    standardiser: Standardiser
    slots: np.ndarray | None = None
    """Each row's time, in steps since 1970, if that is known."""

    def extended(self, rows: np.ndarray, slots: np.ndarray | None = None) -> "History":
        """`rows` (n, D) may have gaps, which take the value before them. Without `slots`, they follow on evenly."""
        rows = as_matrix(np.concatenate([self.values[-1:], rows]))[1:]
        if self.slots is not None:
            slots = np.append(self.slots, self.slots[-1] + 1 + np.arange(len(rows)) if slots is None else slots)
        values = np.concatenate([self.values, rows])
        return History(values, self.position, self.standardiser.settled(rows), None if self.slots is None else slots)

    def rows(self, start: int, end: int | None = None) -> "History":
        slots = None if self.slots is None else self.slots[start:end].copy()
        return History(self.values[start:end].copy(), self.position + start, self.standardiser, slots)

    def trimmed(self, keep: int, stride: int) -> "History":
        return self.rows(max(len(self.values) - keep, 0) // stride * stride)

    def block(self, wanted: int) -> Block:
        """These rows, of which the last `wanted` are to be scored."""
        first = len(self.values) - wanted
        return Block(self.values, self.standardiser, -self.position, self.position, first, slots=self.slots)


class Stream:
    """What `Detector.stream` returns. However its rows are divided, they get the same scores."""

    def __init__(
        self,
        score: Callable[[Block], np.ndarray],
        as_rows: Callable[[Any], np.ndarray],
        reach: Reach,
        history: History,
    ) -> None:
        self._score, self._as_rows, self._reach, self.history = score, as_rows, reach, history
        self._waiting = 0

    @property
    def delay(self) -> int:
        """How many later rows must arrive before a row's score is final."""
        return self._reach.ahead

    def update(self, rows: Any, slots: np.ndarray | None = None) -> np.ndarray:
        """Take new rows, and return the scores of those that are now final, in order.

        Args:
            rows: (n,) or (n, D) values, or one row of D. An update that raises an error changes nothing.
            slots: For a detector that knows the time: each row's, in steps since 1970, if they are not consecutive.
        """
        new, channels = self._as_rows(rows), self.history.values.shape[1]
        if new.size == 0:
            return np.empty(0)
        new = new.reshape(1, -1) if new.ndim < 2 and channels > 1 else new.reshape(-1, *new.shape[1:] or [1])
        if new.shape[1:] != (channels,):
            raise TabNclError(f"The stream has {channels} channel(s), but got rows of shape {new.shape}.")
        history, waiting = self.history.extended(new, slots), self._waiting + len(new)
        # The padding before a series depends on its first few rows.
        settled = history.position + len(history.values) >= PADDING_SAMPLE
        return self._emit(history, waiting, max(waiting - self.delay, 0) * settled)

    def flush(self) -> np.ndarray:
        """The scores of the rows that are still waiting, as if the series ended here."""
        return self._emit(self.history, self._waiting, self._waiting)

    def _emit(self, history: History, waiting: int, count: int) -> np.ndarray:
        block = history.block(waiting)
        scores = self._score(block)[block.first_wanted :][:count].copy() if count else np.empty(0)
        self._waiting = waiting - count
        self.history = history.trimmed(self._waiting + max(self._reach.back, 1), self._reach.stride)
        return scores
