"""What a detector knows of a series besides its values: its latest rows, and the circumstances of its calendar."""

from dataclasses import dataclass, replace

import numpy as np

from tab_ncl.detectors.block import Block, Standardiser
from tab_ncl.detectors.inputs import as_matrix, blanks_of
from tab_ncl.detectors.state import Arrays
from tab_ncl.signal.calendar import usual_step

HISTORY_ROWS = 2048
"""Saved beyond what scores look back on, so that a rolling export can overlap them."""
_CARRIED = "history/carried/"


@dataclass(frozen=True)
class Circumstances:
    step: float | None = None
    """Seconds from one row to the next, if the rows are dated."""
    relearns: bool = False
    """Whether a lasting change becomes the new normal."""
    holidays: tuple[int, ...] = ()
    """In days since 1970."""

    @classmethod
    def of(cls, times: np.ndarray | None) -> "Circumstances":
        return cls(None if times is None else usual_step(times))


def extended(history: Block, rows: np.ndarray, times: np.ndarray | None, step: float | None) -> Block:
    """`rows` (n, D) may have gaps, which take the value before them. Without `times`, they follow on by `step`."""
    filled = as_matrix(np.concatenate([history.values[-1:], rows]))[1:]
    if history.times is not None and step:
        following = history.times[-1] + step * np.arange(1, len(rows) + 1)
        history = replace(history, times=np.append(history.times, following if times is None else times))
    blank = np.zeros(history.values.shape, bool) if history.blank is None else history.blank
    return replace(
        history,
        values=np.concatenate([history.values, filled]),
        standardiser=history.standardiser.settled(filled),
        blank=np.concatenate([blank, ~np.isfinite(rows)]) if blank.any() or blanks_of(rows) is not None else None,
    )


def history_arrays(history: Block) -> Arrays:
    parts = {name: getattr(history, name) for name in ("values", "position", "train_start", "times", "blank")}
    parts["unit"] = history.standardiser.deviation
    arrays = {f"history/{name}": np.asarray(part) for name, part in parts.items() if part is not None}
    return arrays | {_CARRIED + name: array for name, array in (history.carried or {}).items()}


def history_of(arrays: Arrays) -> Block | None:
    if "history/values" not in arrays:
        return None
    return Block(
        arrays["history/values"],
        Standardiser(arrays["mean"], arrays["history/unit"]),
        int(arrays["history/train_start"]) if "history/train_start" in arrays else None,
        int(arrays["history/position"]),
        times=arrays.get("history/times"),
        blank=arrays.get("history/blank"),
        carried={name.removeprefix(_CARRIED): x for name, x in arrays.items() if name.startswith(_CARRIED)} or None,
    )
