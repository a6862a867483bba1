"""Scoring rows as they arrive."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tab_ncl.backbones.windows import PADDING_SAMPLE
from tab_ncl.detectors.block import Block
from tab_ncl.detectors.history import extended
from tab_ncl.detectors.storage import write_snapshots
from tab_ncl.errors import TabNclError


class Stream:
    """What `Detector.stream` returns. However its rows are divided, they get the same scores."""

    def __init__(self, detector: Any, history: Block, waiting: int = 0) -> None:
        """The last `waiting` rows of `history` have no final score yet."""
        self._detector, self.history, self._waiting = detector, history, waiting

    @property
    def delay(self) -> int:
        """How many later rows must arrive before a row's score is final."""
        return self._detector.score_reach().ahead

    def update(self, rows: Any, slots: np.ndarray | None = None) -> np.ndarray:
        """Take new rows, and return the scores of those that are now final, in order.

        Args:
            rows: (n,) or (n, D) values, or one row of D. An update that raises an error changes nothing. If the
                detector was fitted on dated rows, a `DatetimeIndex` gives their times; without one they follow on.
            slots: In place of that index, each row's time as a count of the series' steps since 1970.
        """
        (new, times), step = self._detector.rows_of(rows), self._detector.circumstances.step
        if new.size == 0:
            return np.empty(0)
        channels = self.history.channels
        new = new.reshape(1, -1) if new.ndim < 2 and channels > 1 else new.reshape(-1, *new.shape[1:] or [1])
        if new.shape[1:] != (channels,):
            raise TabNclError(f"The stream has {channels} channel(s), but got rows of shape {new.shape}.")
        times = times if slots is None or not step else np.asarray(slots) * step
        history = extended(self._detector.trimmed(self.history, self._waiting), new, times, step)
        waiting = self._waiting + len(new)
        return self._emit(history, waiting, final_rows(history, waiting, self.delay))

    def flush(self) -> np.ndarray:
        """The scores of the rows that are still waiting, as if the series ended here."""
        return self._emit(self.history, self._waiting, self._waiting)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the detector and the stream's place, with its waiting rows. `tab_ncl.load(path).stream()` goes on."""
        write_snapshots(Path(path), [self._detector.snapshot(self.history, self._waiting)])

    def _emit(self, history: Block, waiting: int, count: int) -> np.ndarray:
        block = replace(history, first_wanted=len(history) - waiting)
        scores = self._detector.score_block(block)[block.first_wanted :][:count].copy() if count else np.empty(0)
        self.history, self._waiting = history, waiting - count
        return scores


def final_rows(history: Block, waiting: int, delay: int) -> int:
    """How many of the waiting rows no later row can change. The padding before a series depends on its first few."""
    return max(waiting - delay, 0) if history.position + len(history) >= PADDING_SAMPLE else 0
