"""From flagged rows to the events that a person would look at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.detectors.stream import Judged
from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.signal.events import runs

_LEADING_CHANNELS = 3
_CONTEXT = 32  # rows on either side that an event is compared with
_SPIKE_ROWS = 3
_CLEAR_SHIFT = 2.5  # in deviations of those rows
_ONE_SIDED = 0.75  # the share of the rows outside the band that one side must have, for it to name the event
_KINDS = {
    "term flat": "flat",
    "term relation": "relation",
    "term relations": "relation",
    "term noise": "shape",
    "term shape": "shape",
}


@dataclass(frozen=True)
class Event:
    first: int
    last: int
    peak: int
    channels: list[int]
    """Those that scored at least half as high as the highest, highest first."""
    kind: str
    observed: float | None
    """In the leading channel, where it was furthest from its band."""
    expected: float | None
    direction: str
    """`rise` or `drop`, if the values left their band."""


def spans(flags: np.ndarray) -> list[tuple[int, int]]:
    """Runs of flagged rows, with near ones joined. Ends are exclusive."""
    starts, ends = runs(flags)
    if not len(starts):
        return []
    apart = starts[1:] - ends[:-1] > JOINED_GAP
    return list(zip(starts[np.append(True, apart)].tolist(), ends[np.append(apart, True)].tolist(), strict=True))


def find_events(judged: Judged, threshold: float) -> list[Event]:
    """In time order."""
    events, filled = [], pd.DataFrame(judged["observed"]).replace([np.inf, -np.inf], np.nan).ffill().bfill().fillna(0)
    for start, end in spans(judged["in event"]):
        part = {name: array[start:end] for name, array in judged.items()}
        certain = (part["missing"] | np.isinf(part["observed"])).any(0)
        own = np.where(certain, np.inf, np.nan_to_num(part["by channel"].max(0)))
        leading = [int(n) for n in np.argsort(-own, kind="stable")[:_LEADING_CHANNELS] if own[n] >= own.max() / 2]
        channel, peak = (leading or [0])[0], int(part["score"].argmax())
        x, row, sides, expected = (
            part["observed"][:, channel],
            peak,
            np.zeros(end - start),
            np.full(end - start, np.nan),
        )
        if "band" in part:
            expected, low, high = part["band"][:, channel].T
            sides = ((x > high).astype(int) - (x < low)) * part["in event"]
        side = np.sign(sides @ np.maximum(part["score"], threshold))
        if side:
            row = int(np.where(sides == side, np.nan_to_num(np.abs(x - expected)), -1).argmax())
        shares = {
            _KINDS[name]: (part[name] > threshold).sum()
            for name in _KINDS
            if name in part and part[name].max() > threshold
        }
        if part["missing"].any():
            events.append(Event(start, end - 1, start + peak, leading, "missing", None, None, ""))
            continue
        if (outside := np.count_nonzero(sides)) and 2 * outside >= max(shares.values(), default=0):
            kind = (
                ("flat" if "flat" in shares else "shape")
                if (sides == side).sum() < _ONE_SIDED * outside
                else "spike"
                if outside <= _SPIKE_ROWS
                else "level"
            )
        else:
            kind = (
                max(shares, key=lambda name: (name == "flat", shares[name]))
                if shares
                else _kind_by_values(filled[channel].to_numpy(), start, end)
            )
        seen, usual = (None if np.isnan(each[row]) else float(each[row]) for each in (x, expected))
        events.append(
            Event(start, end - 1, start + peak, leading, kind, seen, usual, {1: "rise", -1: "drop"}.get(side, ""))
        )
    return events


def _kind_by_values(x: np.ndarray, start: int, end: int) -> str:
    before, during, after = x[max(start - _CONTEXT, 0) : start], x[start:end], x[end : end + _CONTEXT]
    if not (sides := [side for side in (before, after) if len(side)]):
        return "shape"
    levels, noise = [np.median(side) for side in sides], min(np.std(side) for side in sides) + 1e-12
    departures = np.abs(during - np.mean(levels))
    if np.ptp(levels) > _CLEAR_SHIFT * noise and np.ptp(levels) > departures.max() / 2:
        return "level"
    if departures.max() > 2 * _CLEAR_SHIFT * noise and (departures > departures.max() / 2).sum() <= _SPIKE_ROWS:
        return "spike"
    if len(during) > _SPIKE_ROWS and np.ptp(during) == 0 and departures[0] < _CLEAR_SHIFT * noise:
        return "flat"
    return "level" if np.median(departures) > _CLEAR_SHIFT * noise else "shape"


def against_labels(flags: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """How the flags themselves do, by row and by event."""
    hits, labelled = float((flags & labels).sum()), list(zip(*runs(labels), strict=True))
    return {
        "precision": hits / flags.sum() if flags.any() else np.nan,
        "recall": hits / labels.sum() if labels.any() else np.nan,
        "F1": 2 * hits / max(flags.sum() + labels.sum(), 1),
        "labelled events": len(labelled),
        "events found": sum(bool(flags[start:end].any()) for start, end in labelled),
        "false alarms": sum(not labels[start:end].any() for start, end in spans(flags)),
        "share of normal rows flagged": float(flags[~labels].mean()) if not labels.all() else np.nan,
    }
