"""The one way that new rows reach a fitted method. A file, a night's rows and a pipe are all pieces of a stream."""

import math
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tab_ncl.backbones.windows import PADDING_SAMPLE
from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.flags import extra_delay, flags_of
from tab_ncl.detectors.inputs import as_matrix, values_and_times
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.scored_rows import ScoredRows, joined
from tab_ncl.detectors.storage import Snapshot, snapshot_of, write_snapshots
from tab_ncl.errors import TabNclError

HISTORY_ROWS = 2048
"""Kept beyond what scores look back on, so that a rolling export can overlap them."""
_GROWTH = 1.25  # a series that relearns is fitted again each time that it has grown by this factor
_LONGEST_YOUTH = 32_000  # and until it has this many rows: enough for the weeks of a series of minutes


@dataclass
class Stream:
    """What `Detector.stream` returns. However its rows are divided, they get the same scores.

    Attributes:
        fit: The fitted method.
        history: The latest rows that it has seen.
        waiting: How many of those have no final score yet.
    """

    fit: Fit
    history: Rows
    waiting: int = 0

    @property
    def delay(self) -> int:
        """How many later rows must arrive before a row's score is final."""
        reach = self.fit.reach
        return reach.ahead if reach else 0

    def update(self, rows: Any) -> np.ndarray:
        """Take new rows, and return the scores of those that are now final, in order.

        Args:
            rows: (n,) or (n, D) values, or one row of D. An update that raises an error changes nothing. If the
                detector was fitted on dated rows, a `DatetimeIndex` gives their times; without one they follow on.
        """
        new, times = values_and_times(rows, self.fit.channels)
        channels = self.history.channels
        if new.size == 0:
            return np.empty(0)
        if new.ndim < 2:
            new = new.reshape(1, -1) if channels > 1 else new.reshape(-1, 1)
        if new.shape[1:] != (channels,):
            raise TabNclError(f"The stream has {channels} channel(s), but got rows of shape {new.shape}.")
        return self.feed(new, times).score

    def flush(self) -> np.ndarray:
        """Return the scores of the rows that are still waiting, as if the series ended here."""
        return self.feed(self.history.values[:0], final=True).score

    def save(self, path: str | PathLike[str]) -> None:
        """Write the detector and the stream's place, with its waiting rows. `tab_ncl.load(path).stream()` goes on."""
        write_snapshots(Path(path), [self.snapshot()])

    def snapshot(self) -> Snapshot:
        return snapshot_of(self.fit, self._kept(), self.waiting)

    def restarted(self, train_start: int | None = None) -> "Stream":
        """Return a stream with no history, for rows that do not follow these."""
        return Stream(self.fit, replace(self.fit.training.cut(0, 0), train_start=train_start, position=0))

    def feed(
        self, values: np.ndarray, times: np.ndarray | None = None, final: bool = False, threshold: float | None = None
    ) -> ScoredRows:
        """Take new rows, and return the results of those that are final. An error leaves the stream as it was.

        Args:
            values: (n, D), with NaN for gaps.
            times: (n,): their times by the local clock, in seconds since 1970, if they are known.
            final: Whether the series ends here. If not, rows whose scores later rows could change are held back.
            threshold: If it is given, the results also have flags, explanations and any band.
        """
        stream = replace(self)  # a copy, which takes this one's place only if all goes well
        parts = list[ScoredRows]()
        start = 0
        while start < len(values) or not parts:  # once at least, since even no rows can release the waiting ones
            due = stream._rows_until_learning()
            piece = slice(start, None if due is None else start + due)
            stream._append(values[piece], None if times is None else times[piece])
            parts.append(stream._release(final, threshold))
            start += len(values[piece])
            if stream._rows_until_learning() == 0:
                stream._learn_again()
        vars(self).update(vars(stream))
        return joined(parts)

    def _rows_until_learning(self) -> int | None:
        """Return the rows until the next fit, if one is due. That depends on no piece's size."""
        due = math.ceil(_GROWTH * len(self.fit.training))
        is_young = self.history.train_start == 0 and due <= _LONGEST_YOUTH
        if not is_young or not self.fit.method.refits_as_it_grows:
            return None
        return max(due - len(self.history), 0)

    def _learn_again(self) -> None:
        """Fit the method again, with all the rows so far as its training part."""
        seen = self.history
        self.history = Rows.for_training(seen.values, times=seen.times, step=seen.step, blank=seen.blank)
        self.fit = Fit.of(self.fit.method, self.history, self.fit.channels)

    def _tail(self, rows: int) -> Rows:
        """Return the last `rows` at least, with all that their scores look back on."""
        reach = self.fit.reach or Reach(0, 0)
        back = reach.back + extra_delay(self.fit)
        start = max(len(self.history) - rows - back, 0)
        return self.history.cut(start - start % reach.stride)

    def _kept(self) -> Rows:
        """Return the part of the history that is still needed. A stream that will be fitted again needs all of it."""
        if self._rows_until_learning() is not None:
            return self.history
        return self._tail(self.waiting + HISTORY_ROWS)

    def _append(self, values: np.ndarray, times: np.ndarray | None) -> None:
        """Add rows to the history, with their gaps filled, and count them as waiting."""
        if not len(values):
            return
        kept = self._kept()
        blank = ~np.isfinite(values)
        before = kept.values[-1:]  # a gap repeats the value before it
        if not len(kept) and blank.all(0).any():
            before = kept.standardiser.mean[None]
        filled = as_matrix(np.concatenate([before, values]))[len(before) :]
        blank = np.concatenate([np.isnan(kept.with_gaps()), blank])
        self.history = replace(
            kept,
            values=np.concatenate([kept.values, filled]),
            standardiser=kept.standardiser.settled(filled),
            times=_all_times(kept, times, len(values)),
            blank=blank if blank.any() else None,
        )
        self.waiting += len(values)

    def _final_rows(self, context: int) -> int:
        """Return how many of the waiting rows no later row can change. Flags need `context` more rows than scores."""
        has_padding = self.history.position + len(self.history) >= PADDING_SAMPLE  # it depends on the first rows
        if not has_padding and self.fit.method.stream_state_type is None:
            return 0
        return max(self.waiting - self.delay - context, 0)

    def _release(self, final: bool, threshold: float | None) -> ScoredRows:
        """Score the waiting rows that are final, or all of them if the series ends here."""
        context = 0 if threshold is None else extra_delay(self.fit)
        count = self.waiting if final else self._final_rows(context)
        if not count:
            return ScoredRows()
        rows = self._tail(self.waiting) if self.fit.reach else self.history
        first = len(rows) - self.waiting
        rows = replace(rows, first_wanted=max(first - context, 0))
        scores = self.fit.score(rows, explain=threshold is not None)
        self.history = replace(self.history, stream_state=scores.stream_state)
        self.waiting -= count
        scored = ScoredRows(score=scores.total)
        if threshold is not None:
            scored = ScoredRows(
                score=scores.total,
                flag=flags_of(self.fit, rows, scores, threshold),
                by_channel=scores.total[:, None] if scores.by_channel is None else scores.by_channel,
                by_term=scores.by_term,
                band=np.moveaxis(scores.band(threshold), 0, 2) if scores.band else None,
            )
        return scored.cut(slice(first, first + count))


def _all_times(history: Rows, new_times: np.ndarray | None, new_rows: int) -> np.ndarray | None:
    """Return the times of the history and then of the new rows, or None if some are not known.

    New rows without times follow on from the history, at its usual step.
    """
    if not history.step:
        return None
    if not len(history):
        return new_times
    if history.times is None:
        return None
    if new_times is None:
        new_times = history.times[-1] + history.step * np.arange(1, new_rows + 1)
    return np.append(history.times, new_times)
