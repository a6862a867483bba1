"""From flagged rows to the events that a person would look at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.metrics.events import runs
from tab_ncl.monitoring.monitor import Scored

_LEADING_CHANNELS = 3
_CONTEXT = 32  # rows on either side that an event is compared with
_SPIKE_ROWS = 3
_CLEAR_SHIFT = 2.5  # in deviations of those rows
_ONE_SIDED = 0.6  # the share of an event that must be outside the band, on one side, for that to name it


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

    @property
    def direction(self) -> str:
        if self.observed is None or self.expected is None or self.observed == self.expected:
            return ""
        return "rise" if self.observed > self.expected else "drop"


def spans(flags: np.ndarray) -> list[tuple[int, int]]:
    """Runs of flagged rows, with near ones joined. Ends are exclusive."""
    starts, ends = runs(flags)
    if not len(starts):
        return []
    apart = starts[1:] - ends[:-1] > JOINED_GAP
    return list(zip(starts[np.append(True, apart)].tolist(), ends[np.append(apart, True)].tolist(), strict=True))


def find_events(scored: Scored) -> list[Event]:
    """In time order."""
    why, events = scored.explanation, []
    filled = pd.DataFrame(scored.values).ffill().bfill().fillna(0).to_numpy()
    for start, end in spans(scored.in_event):
        rows = slice(start, end)
        own = np.where(scored.missing[rows].any(0), np.inf, np.nan_to_num(why.by_channel[rows].max(0)))
        leading = [int(n) for n in np.argsort(-own, kind="stable")[:_LEADING_CHANNELS] if own[n] >= own.max() / 2]
        channel, peak = (leading or [0])[0], start + int(scored.scores[rows].argmax())
        x, furthest, expected, outside = scored.values[rows, channel], peak - start, np.nan, np.zeros(1, bool)
        if why.bands is not None:
            centre, low, high = why.bands[:, rows, channel]
            furthest = int(np.nan_to_num(np.abs(x - centre) / (high - low + 1e-300)).argmax())
            expected, outside = centre[furthest], x > high if x[furthest] > centre[furthest] else x < low
        shares = {
            name: share for name, term in why.by_term.items() if (share := (term[rows] > scored.threshold).mean())
        }
        kind = "missing" if scored.missing[rows].any() else _kind(shares, outside, filled[:, channel], start, end)
        values = (None if kind == "missing" or np.isnan(each) else float(each) for each in (x[furthest], expected))
        events.append(Event(start, end - 1, peak, leading, kind, *values))
    return events


def _kind(shares: dict[str, float], outside: np.ndarray, x: np.ndarray, start: int, end: int) -> str:
    """`shares` says in how much of the event each term passed the threshold. `x` is the leading channel."""
    if outside.mean() >= _ONE_SIDED:
        return "spike" if outside.sum() <= _SPIKE_ROWS else "level"
    by_values = _kind_by_values(x, start, end)
    for name, least in (("flat", 0.3), ("spike", 1 if by_values == "level" else 0.5)):
        if shares.get(name, 0) > least:
            return name
    for name, kind in (("relations", "relation"), ("season", "level"), ("range", "level")):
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
