"""From flagged rows to the events that a person would look at."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.signal.events import runs

_LEADING_CHANNELS = 3  # the most that an event names
_CONTEXT = 32  # rows on either side that an event is compared with
_CLEAR_SHIFT = 2.5  # in deviations of those rows
_SPIKE_ROWS = 3  # a longer event is no spike
_ONE_SIDED = 0.75  # the share of the rows outside the band that one side must have, for it to name the event
_KINDS = {"flat": "flat", "relation": "relation", "relations": "relation", "noise": "shape", "shape": "shape"}
"""The kind of event that each of these terms shows."""


@dataclass(frozen=True)
class Event:
    """A run of flagged rows.

    Attributes:
        first: Its first row.
        last: Its last row.
        peak: Its row with the highest score.
        channels: The channels that scored at least half as high as the highest, highest first.
        kind: `spike`, `level`, `flat`, `shape`, `relation` or `missing`.
        observed: The leading channel's value, where it was furthest from its expected value.
        expected: That expected value.
        direction: `rise` or `drop` if the values left their band, and otherwise the empty string.
    """

    first: int
    last: int
    peak: int
    channels: list[int]
    kind: str
    observed: float | None
    expected: float | None
    direction: str


def spans(flags: np.ndarray) -> list[tuple[int, int]]:
    """Return the runs of flagged rows, with near ones joined. Ends are exclusive."""
    starts, ends = runs(flags)
    if not len(starts):
        return []
    apart = starts[1:] - ends[:-1] > JOINED_GAP
    starts = starts[np.append(True, apart)]
    ends = ends[np.append(apart, True)]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def find_events(judged: JudgedRows, threshold: float) -> list[Event]:
    """Return the events in time order."""
    filled = pd.DataFrame(judged.observed).replace([np.inf, -np.inf], np.nan).ffill().bfill().fillna(0).to_numpy()
    return [_event(judged, filled, start, end, threshold) for start, end in _spans_apart_from_absences(judged)]


def _spans_apart_from_absences(judged: JudgedRows) -> list[tuple[int, int]]:
    """Return the events' rows. An absence is an event of its own, so that it hides no fault before or after it."""

    def spans_within(start: int, end: int) -> list[tuple[int, int]]:
        return [(start + first, start + stop) for first, stop in spans(judged.in_event[start:end])]

    after_absences = np.flatnonzero(judged.absent & judged.in_event).tolist()
    found = []
    for start, end in pairwise(sorted({0, *after_absences, len(judged)})):
        own = spans_within(start, end)
        if start in after_absences:
            _, first_end = own[0]
            # The first few rows after an outage are often odd, and belong to it. More are a fault of their own.
            if first_end - start > _SPIKE_ROWS + 1:
                own = [(start, start + 1), *spans_within(start + 1, first_end), *own[1:]]
        found += own
    return found


def _event(judged: JudgedRows, filled: np.ndarray, start: int, end: int, threshold: float) -> Event:
    """Describe the rows from `start` up to `end`. `filled` (T, D) are all the observed values, without gaps."""
    part = judged.cut(slice(start, end))
    leading = _leading_channels(part)
    peak = int(part.score.argmax())
    if part.missing.any():
        return Event(start, end - 1, start + peak, leading, "missing", None, None, "")
    channel = leading[0] if leading else 0
    x = part.observed[:, channel]
    expected = np.full(len(part), np.nan)
    sides = np.zeros(len(part))  # 1 above the band, and -1 below it
    if part.band is not None:
        expected, low, high = part.band[:, channel].T
        sides = np.where(part.in_event, (x > high).astype(int) - (x < low), 0)
    side = np.sign(sides @ np.maximum(part.score, threshold))  # each row votes by its score
    row = peak
    if side:
        row = int(np.where(sides == side, np.nan_to_num(np.abs(x - expected)), -1).argmax())
    kind = _kind_by_evidence(part, sides, side, threshold) or _kind_by_values(filled[:, channel], start, end)
    direction = {1: "rise", -1: "drop"}.get(side, "")
    return Event(start, end - 1, start + peak, leading, kind, _known(x[row]), _known(expected[row]), direction)


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _leading_channels(part: JudgedRows) -> list[int]:
    is_certain = (part.missing | np.isinf(part.observed)).any(0)
    scores = np.where(is_certain, np.inf, np.nan_to_num(part.by_channel.max(0)))
    highest = np.argsort(-scores, kind="stable")[:_LEADING_CHANNELS]
    return [int(channel) for channel in highest if scores[channel] >= scores.max() / 2]


def _kind_by_evidence(part: JudgedRows, sides: np.ndarray, side: int, threshold: float) -> str | None:
    """Return the kind that the band or the terms show, or None if neither shows one."""
    rows_by_kind = {}
    for term, kind in _KINDS.items():
        if term in part.by_term and part.by_term[term].max() > threshold:
            rows_by_kind[kind] = (part.by_term[term] > threshold).sum()
    outside = np.count_nonzero(sides)
    if outside and 2 * outside >= max(rows_by_kind.values(), default=0):
        if (sides == side).sum() < _ONE_SIDED * outside:
            return "flat" if "flat" in rows_by_kind else "shape"
        return "spike" if outside <= _SPIKE_ROWS else "level"
    return max(rows_by_kind, key=lambda kind: (kind == "flat", rows_by_kind[kind]), default=None)


def _kind_by_values(x: np.ndarray, start: int, end: int) -> str:
    """Return an event's kind by comparing its values with those on either side, for a detector that has no band."""
    before = x[max(start - _CONTEXT, 0) : start]
    during = x[start:end]
    after = x[end : end + _CONTEXT]
    sides = [side for side in (before, after) if len(side)]
    if not sides:
        return "shape"
    levels = [np.median(side) for side in sides]
    noise = min(np.std(side) for side in sides) + 1e-12
    departures = np.abs(during - np.mean(levels))
    if np.ptp(levels) > _CLEAR_SHIFT * noise and np.ptp(levels) > departures.max() / 2:
        return "level"
    if departures.max() > 2 * _CLEAR_SHIFT * noise and (departures > departures.max() / 2).sum() <= _SPIKE_ROWS:
        return "spike"
    if len(during) > _SPIKE_ROWS and np.ptp(during) == 0 and departures[0] < _CLEAR_SHIFT * noise:
        return "flat"
    return "level" if np.median(departures) > _CLEAR_SHIFT * noise else "shape"


def against_labels(flags: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Return how well the `flags` (T,) match the `labels` (T,), counted by rows and by events."""
    hits = float((flags & labels).sum())
    labelled = list(zip(*runs(labels), strict=True))
    return {
        "precision": hits / flags.sum() if flags.any() else np.nan,
        "recall": hits / labels.sum() if labels.any() else np.nan,
        "F1": 2 * hits / max(flags.sum() + labels.sum(), 1),
        "labelled events": len(labelled),
        "events found": sum(bool(flags[start:end].any()) for start, end in labelled),
        "false alarms": sum(not labels[start:end].any() for start, end in spans(flags)),
        "share of normal rows flagged": float(flags[~labels].mean()) if not labels.all() else np.nan,
    }
