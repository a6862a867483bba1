"""What was found in one series, as the rows and the events of the output."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.protocols import TSB_AD
from tab_ncl.detectors.tails import JOINED_GAP
from tab_ncl.monitoring.events import Event, against_labels, find_events
from tab_ncl.monitoring.judged_rows import JudgedRows
from tab_ncl.monitoring.series_state import OpenEvent
from tab_ncl.reading.table import Table
from tab_ncl.reading.times import Clock

TIME_COLUMNS = ["start", "end", "peak"]
EVENT_COLUMNS = [*TIME_COLUMNS, "kind", "channels", "score", "first_row", "last_row"]
EVENT_COLUMNS += ["observed", "expected", "direction", "continuing"]
TIMES = "real times"
"""The key under which an event holds its start, end and peak as timestamps, however the source wrote them."""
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
    """Return the event of a series that has had no rows from the instant `start` to `end`. `clock` is the source's."""
    first = _timestamp(start, clock)
    last = _timestamp(end, clock)
    event = {id_heading(name): value for name, value in ids.items()} | dict.fromkeys(EVENT_COLUMNS)
    event.update(start=str(first), end=str(last), peak=str(first), kind="missing")
    event.update(channels="", direction="", continuing=False)
    event[TIMES] = (first, last, first)
    return event


def _timestamp(instant: float, clock: Clock) -> pd.Timestamp:
    """Return an instant as a timestamp in the clock's own zone, or in UTC, or without a zone if the clock has none."""
    zone = getattr(clock.written.dtype, "tz", "UTC" if clock.zoned else None)
    return pd.Timestamp(round(instant * 1e6), unit="us", tz=zone)


@dataclass(frozen=True)
class SeriesResult:
    """What was found in one series. The rows are in time order.

    Attributes:
        name: The series' name, which is empty if the source has only one.
        ids: Its values in the id columns.
        places: The columns of the output that say which row each score is for.
        judged: The scores, with the final `flag`, and `in_event` for the rows that are news.
        threshold: The threshold that was used.
        channels: The channels' names, in the order of the scores.
        table: The rows themselves. A pipe does not keep them.
        training_rows: How many of them `--train-size` called normal.
        written_before: The time of the last row before these, as the source spelt it.
        continued: The event that the file before ended in, if the first event here goes on from it.
    """

    name: str
    ids: dict[str, Any]
    places: pd.DataFrame
    judged: JudgedRows
    threshold: float
    channels: list[str]
    table: Table | None = None
    training_rows: int = 0
    written_before: str | None = None
    continued: OpenEvent | None = None

    def rows(self) -> pd.DataFrame:
        """Return the rows of the output.

        With several channels, a row's value and band are those of the one that scored highest.
        """
        judged = self.judged
        rows = self.places.assign(score=judged.score, flag=judged.flag.astype(int))
        leading = np.where(np.isinf(judged.observed), np.inf, judged.by_channel).argmax(1)
        cells = (np.arange(len(rows)), leading)
        if judged.band is not None:
            expected, low, high = judged.band[cells].T
            rows = rows.assign(expected=expected, low=low, high=high)
            if len(self.channels) > 1:
                rows = rows.assign(channel=np.array(self.channels, object)[leading])
        return rows.assign(observed=judged.observed[cells])

    def events(self) -> list[dict[str, Any]]:
        """Return the events of the output, each with the `EVENT_COLUMNS` and `TIMES`."""
        events = [self._as_output(event) for event in find_events(self.judged, self.threshold)]
        if self.continued and events:
            first = events[0]
            first["continuing"] = True
            if self.continued.start_time:
                start = pd.Timestamp(self.continued.start_time)
                first[TIMES][0] = start
                first["start"] = self.continued.start if isinstance(first["end"], str) else start
        return events

    def _as_output(self, event: Event) -> dict[str, Any]:
        """Return an event as a row of `--events`, with its times as the source wrote them."""
        first = event.first
        if self.judged.absent[first]:  # an event of absent rows runs from the row before them
            first -= 1
        rows = [max(first, 0), event.last, event.peak]
        row_numbers = self.places.index
        clock = self.table.clock if self.table else None
        if clock:
            written = [self.places["timestamp"].array[row] for row in rows]
        else:
            written = row_numbers[rows].tolist()

        timestamps = list(written)
        if clock and clock.dated:
            instants = clock.instants if clock.zoned else clock.local
            timestamps = [_timestamp(instants[row], clock) for row in rows]
            if first < 0 and clock.before is not None:  # that row was in the file before
                timestamps[0] = _timestamp(clock.before, clock)
                if isinstance(written[0], str):
                    written[0] = self.written_before or str(timestamps[0])
                else:
                    written[0] = timestamps[0]
        return {
            **{id_heading(name): value for name, value in self.ids.items()},
            **dict(zip(TIME_COLUMNS, written, strict=True)),
            "kind": event.kind,
            "channels": ", ".join(self.channels[index] for index in event.channels),
            "score": float(self.judged.score[event.peak]),
            "first_row": int(row_numbers[rows[0]]),
            "last_row": int(row_numbers[event.last]),
            "observed": event.observed,
            "expected": event.expected,
            "direction": event.direction,
            TIMES: timestamps,
            "continuing": False,
        }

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
        if self.table is None or self.table.labels is None:
            return {}
        labels = self.table.labels
        if labels.all() or not labels.any():
            return against_labels(self.judged.flag, labels)
        evaluator = Evaluator(labels, TSB_AD.buffer(self.judged.observed, labels))
        return against_labels(self.judged.flag, labels) | evaluator.figures(self.judged.score, TSB_AD.metrics)
