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
from tab_ncl.detectors.storage import Snapshot, snapshot_of, write_snapshots
from tab_ncl.errors import TabNclError

HISTORY_ROWS = 2048
"""Kept beyond what scores look back on, so that a rolling export can overlap them."""
_GROWTH = 1.25  # a series that relearns is fitted again each time that it has grown by this factor
_LONGEST_YOUTH = 32_000  # and until it has this many rows: enough for the weeks of a series of minutes

Judged = dict[str, np.ndarray]
"""Arrays with a row for each row that is final: its `score` and, for a threshold, its `flag`, its score
`by channel` (T, D), any `band` (T, D, 3), and each `term NAME`."""


def joined(parts: list[Judged]) -> Judged:
    """A term that some parts lack counts as zero there."""
    parts = [part for part in parts if len(part["score"])] or parts[-1:]
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: np.concatenate([part.get(name, 0 * part["score"]) for part in parts]) for name in names}


@dataclass
class Stream:
    """What `Detector.stream` returns. However its rows are divided, they get the same scores."""

    fit: Fit
    history: Rows
    """The latest rows that it has seen."""
    waiting: int = 0
    """How many of those have no final score yet."""

    @property
    def delay(self) -> int:
        """How many later rows must arrive before a row's score is final."""
        return reach.ahead if (reach := self.fit.reach) else 0

    def update(self, rows: Any) -> np.ndarray:
        """Take new rows, and return the scores of those that are now final, in order.

        Args:
            rows: (n,) or (n, D) values, or one row of D. An update that raises an error changes nothing. If the
                detector was fitted on dated rows, a `DatetimeIndex` gives their times; without one they follow on.
        """
        (new, times), channels = values_and_times(rows, self.fit.channels), self.history.channels
        if new.size == 0:
            return np.empty(0)
        new = new.reshape(1, -1) if new.ndim < 2 and channels > 1 else new.reshape(-1, *new.shape[1:] or [1])
        if new.shape[1:] != (channels,):
            raise TabNclError(f"The stream has {channels} channel(s), but got rows of shape {new.shape}.")
        return self.feed(new, times)["score"]

    def flush(self) -> np.ndarray:
        """The scores of the rows that are still waiting, as if the series ended here."""
        return self.feed(self.history.values[:0], final=True)["score"]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the detector and the stream's place, with its waiting rows. `tab_ncl.load(path).stream()` goes on."""
        write_snapshots(Path(path), [self.snapshot()])

    def snapshot(self) -> Snapshot:
        return snapshot_of(self.fit, self._kept(), self.waiting)

    def restarted(self, train_start: int | None = None) -> "Stream":
        """One with no history, for rows that do not follow these."""
        return Stream(self.fit, replace(self.fit.training.cut(0, 0), train_start=train_start, position=0))

    def feed(
        self, values: np.ndarray, times: np.ndarray | None = None, final: bool = False, threshold: float | None = None
    ) -> Judged:
        """Take rows (n, D), which may have gaps. Unless `final`, those that later rows could change are held back."""
        stream, parts, start = replace(self), list[Judged](), 0
        while start < len(values) or not parts:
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
        """The counts at which it learns again follow from its first training part, and never from a piece's size."""
        due = math.ceil(_GROWTH * len(self.fit.training))
        young = self.history.train_start == 0 and due <= _LONGEST_YOUTH
        relearns = self.fit.method.forecasts and self.fit.method.settings["relearn"]
        return max(due - len(self.history), 0) if young and relearns else None

    def _learn_again(self) -> None:
        seen = self.history
        self.history = Rows.for_training(seen.values, times=seen.times, step=seen.step, blank=seen.blank)
        self.fit = Fit.of(self.fit.method, self.history, self.fit.channels)

    def _tail(self, rows: int) -> Rows:
        """The last `rows` at least, with all that their scores look back on."""
        reach = self.fit.reach or Reach(0, 0)
        back = reach.back + extra_delay(self.fit)
        return self.history.cut(max(len(self.history) - rows - back, 0) // reach.stride * reach.stride)

    def _kept(self) -> Rows:
        return self._tail(self.waiting + HISTORY_ROWS) if self._rows_until_learning() is None else self.history

    def _append(self, values: np.ndarray, times: np.ndarray | None) -> None:
        if not len(values):
            return
        kept, blank = self._kept(), ~np.isfinite(values)
        before = kept.values[-1:] if len(kept) else kept.standardiser.mean[None][: int(blank.all(0).any())]
        filled = as_matrix(np.concatenate([before, values]))[len(before) :]
        if times is None and kept.step and kept.times is not None and len(kept):
            times = kept.times[-1] + kept.step * np.arange(1, len(values) + 1)
        dated = kept.step and times is not None and (kept.times is not None or not len(kept))
        blank = np.concatenate([np.isnan(kept.with_gaps()), blank])
        self.history = replace(
            kept,
            values=np.concatenate([kept.values, filled]),
            standardiser=kept.standardiser.settled(filled),
            times=np.append([] if kept.times is None else kept.times, times) if dated else None,  # type: ignore[arg-type]
            blank=blank if blank.any() else None,
        )
        self.waiting += len(values)

    def _release(self, final: bool, threshold: float | None) -> Judged:
        context = 0 if threshold is None else extra_delay(self.fit)
        started = self.history.position + len(self.history) >= PADDING_SAMPLE  # the padding depends on the first rows
        count = self.waiting if final else max(self.waiting - self.delay - context, 0) * (started or self._carries)
        if not count:
            return {"score": np.empty(0)}
        rows = self._tail(self.waiting) if self.fit.reach else self.history
        first = len(rows) - self.waiting
        rows, wanted = replace(rows, first_wanted=max(first - context, 0)), slice(first, first + count)
        scores = self.fit.score(rows, explain=threshold is not None)
        self.history, self.waiting = replace(self.history, carried=scores.carried), self.waiting - count
        found: dict[str, Any] = {"score": scores.total}
        if threshold is not None:
            found |= {"flag": flags_of(self.fit, rows, scores, threshold)}
            found |= {"by channel": scores.by_channel} | {f"term {name}": x for name, x in scores.by_term.items()}
            found |= {"band": np.moveaxis(scores.band(threshold), 0, 2)} if scores.band else {}
        return {name: array[wanted] for name, array in found.items()}

    @property
    def _carries(self) -> bool:
        return self.fit.method.carried_type is not None
