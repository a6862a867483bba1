"""What was found in one series, as the rows and the events of the output."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.protocols import TSB_AD
from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.monitoring.events import against_labels, find_events
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.monitor import OpenEvent
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock

EVENT_COLUMNS = ["start", "end", "peak", "kind", "channels", "score", "first_row", "last_row"]
EVENT_COLUMNS += ["observed", "expected", "direction", "continuing"]
TIMES = "real times"
"""An event's start, end and peak as timestamps, however the source wrote them."""
_BAND = ("expected", "low", "high")
_OUR_COLUMNS = {*EVENT_COLUMNS, *_BAND, "timestamp", "row", "flag", "channel"}


def id_heading(column: str) -> str:
    """Return what a user's column is called in the output, where ours keep their names."""
    return f"series_{column}" if column in _OUR_COLUMNS else column


def places_of(table: Table) -> pd.DataFrame:
    """Return the columns that say which row each score is for."""
    index = table.channels.index
    position = {"timestamp": table.clock.written.array} if table.clock else {"row": index}
    ids = {} if table.ids is None else {id_heading(str(name)): column.array for name, column in table.ids.items()}
    return pd.DataFrame(ids | position, index=index)


def vanishing(ids: dict[str, Any], start: float, end: float, clock: Clock) -> dict[str, Any]:
    """Return the event of a series that has no rows to flag. `clock` is that of the source."""
    first, last = (_timestamp(instant, clock) for instant in (start, end))
    event = dict.fromkeys(EVENT_COLUMNS) | {
        "start": str(first),
        "end": str(last),
        "peak": str(first),
        "kind": "missing",
    }
    event |= {"channels": "", "direction": "", "continuing": False, TIMES: (first, last, first)}
    return {id_heading(name): value for name, value in ids.items()} | event


def _timestamp(instant: float, clock: Clock) -> pd.Timestamp:
    zone = getattr(clock.written.dtype, "tz", "UTC" if clock.zoned else None)
    return pd.Timestamp(round(instant * 1e6), unit="us", tz=zone)


@dataclass(frozen=True)
class SeriesResult:
    """In time order."""

    name: str
    ids: dict[str, Any]
    places: pd.DataFrame
    judged: JudgedRows
    """The monitor's arrays, with the final `flag`, and `in event` for the rows that are news."""
    threshold: float
    channels: list[str]
    table: Table | None = None
    training_rows: int = 0
    written_before: str | None = None
    """The time of the last row before these."""
    continued: OpenEvent | None = None
    """The event that the file before ended in, if the first event here goes on from it."""

    def rows(self) -> pd.DataFrame:
        """Return the rows of the output.

        With several channels, a row's value and band are those of the one that scored highest.
        """
        judged = self.judged
        rows = self.places.assign(score=judged.score, flag=judged.flag.astype(int))
        cells = np.arange(len(rows)), np.where(np.isinf(judged.observed), np.inf, judged.by_channel).argmax(1)
        if judged.band is not None:
            rows = rows.assign(**dict(zip(_BAND, judged.band[cells].T, strict=True)))
            rows = rows.assign(channel=np.array(self.channels, object)[cells[1]]) if len(self.channels) > 1 else rows
        return rows.assign(observed=judged.observed[cells])

    def events(self) -> list[dict[str, Any]]:
        """Return the events of the output. One of absent rows runs from the row before them to the row after."""
        numbers = self.places.index
        clock = self.table and self.table.clock
        found: list[dict[str, Any]] = []
        written = self.places["timestamp"].array if clock else numbers.tolist()
        for event in find_events(self.judged, self.threshold):
            first = event.first - bool(self.judged.absent[event.first])
            rows = {"start": max(first, 0), "end": event.last, "peak": event.peak}
            times = {name: written[row] for name, row in rows.items()}
            real = list(times.values())
            if clock and clock.dated:
                real = [
                    _timestamp((clock.instants if clock.zoned else clock.local)[row], clock) for row in rows.values()
                ]
                if first < 0 and clock.before is not None:
                    real[0] = _timestamp(clock.before, clock)
                    times["start"] = self.written_before or str(real[0]) if isinstance(written[0], str) else real[0]
            found.append(
                {id_heading(name): value for name, value in self.ids.items()}
                | times
                | {"kind": event.kind, "channels": ", ".join(self.channels[index] for index in event.channels)}
                | {"score": float(self.judged.score[event.peak])}
                | {"first_row": int(numbers[rows["start"]]), "last_row": int(numbers[event.last])}
                | {"observed": event.observed, "expected": event.expected, "direction": event.direction, TIMES: real}
                | {"continuing": False}
            )
        if self.continued and found:
            found[0]["continuing"] = True
            if self.continued.start_time:
                found[0][TIMES][0] = pd.Timestamp(self.continued.start_time)
                is_text = isinstance(found[0]["end"], str)
                found[0]["start"] = self.continued.start if is_text else found[0][TIMES][0]
        return found

    def open_event(self, events: list[dict[str, Any]], learnt_rows: int) -> OpenEvent | None:
        """Return the event that the next file could continue, if the history has the first `learnt_rows` of these."""
        flagged = np.flatnonzero(self.judged.in_event)
        if not len(flagged) or learnt_rows - 1 - flagged[-1] > JOINED_GAP:
            return None
        start = events[-1][TIMES][0]
        start_time = start.isoformat() if isinstance(start, pd.Timestamp) else None
        return OpenEvent(str(events[-1]["start"]), start_time, int(learnt_rows - 1 - flagged[-1]))

    def metrics(self) -> dict[str, float]:
        """Return the metrics of the flags against the labels, and then TSB-AD's metrics of the scores."""
        if self.table is None or (labels := self.table.labels) is None:
            return {}
        if labels.all() or not labels.any():
            return against_labels(self.judged.flag, labels)
        evaluator = Evaluator(labels, TSB_AD.buffer(self.judged.observed, labels))
        return against_labels(self.judged.flag, labels) | evaluator.figures(self.judged.score, TSB_AD.metrics)
