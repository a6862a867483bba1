"""From flagged rows to the events that a person would look at."""

from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.metrics.events import runs

_LEADING_CHANNELS = 3
_CONTEXT, _SPIKE_ROWS, _CLEAR_SHIFT = 32, 3, 2.5


@dataclass(frozen=True)
class Event:
    first: int
    last: int
    peak: int
    channels: list[int]
    """Those that scored at least half as high as the highest, highest first."""
    kind: str


def spans(flags: np.ndarray) -> list[tuple[int, int]]:
    """Runs of flagged rows, with near ones joined. Ends are exclusive."""
    starts, ends = runs(flags)
    if not len(starts):
        return []
    apart = starts[1:] - ends[:-1] > JOINED_GAP
    return list(zip(starts[np.append(True, apart)].tolist(), ends[np.append(apart, True)].tolist(), strict=True))


def find_events(
    flags: np.ndarray, scores: np.ndarray, values: np.ndarray, by_channel: np.ndarray, by_term: dict[str, np.ndarray]
) -> list[Event]:
    """In time order. `by_term` says in which rows each kind of evidence passed the threshold."""
    events = []
    for start, end in spans(flags):
        own = np.nan_to_num(by_channel[start:end].max(0))
        leading = [
            int(each) for each in np.argsort(-own, kind="stable")[:_LEADING_CHANNELS] if own[each] >= own.max() / 2
        ]
        shares = {name: share for name, passed in by_term.items() if (share := passed[start:end].mean())}
        kind = _kind(shares, values[:, (leading or [0])[0]], start, end)
        events.append(Event(start, end - 1, start + int(scores[start:end].argmax()), leading, kind))
    return events


def _kind(shares: dict[str, float], x: np.ndarray, start: int, end: int) -> str:
    """`shares` says in how much of the event each term passed the threshold. `x` is the leading channel."""
    by_values = _kind_by_values(x, start, end)
    for name, least in (("missing", 0), ("flat", 0.3), ("spike", 1 if by_values == "level" else 0.5)):
        if shares.get(name, 0) > least:
            return name
    for name, kind in (("relations", "relation"), ("season", "level")):
        if set(shares) == {name} or (by_values == "shape" and shares.get(name, 0) >= 0.5):
            return kind
    return by_values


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
