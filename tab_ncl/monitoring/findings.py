"""What was found in one series, as the rows and the events of the output."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.metrics.protocols import TsbAdEvaluator, all_metrics, tsb_ad_buffer
from tab_ncl.monitoring.events import against_labels, find_events
from tab_ncl.monitoring.monitor import Scored
from tab_ncl.reading.table import Table

EVENT_COLUMNS = ["start", "end", "peak", "kind", "channels", "score", "first_row", "last_row"]
EVENT_COLUMNS += ["observed", "expected", "direction"]
_BAND = ("expected", "low", "high")
_OUR_COLUMNS = {*EVENT_COLUMNS, *_BAND, "timestamp", "row", "flag", "channel"}


def id_heading(column: str) -> str:
    """What a user's column is called in the output, where ours keep their names."""
    return f"series_{column}" if column in _OUR_COLUMNS else column


def places_of(table: Table) -> pd.DataFrame:
    """The columns that say which row each score is for."""
    index = table.channels.index
    position = {"timestamp": table.clock.written.array} if table.clock else {"row": index}
    ids = {} if table.ids is None else {id_heading(str(name)): column.array for name, column in table.ids.items()}
    return pd.DataFrame(ids | position, index=index)


def vanishing(ids: dict[str, Any], start: float, end: float) -> dict[str, Any]:
    """The event of a series that has no rows to flag."""
    first, last = (str(pd.Timestamp(round(instant), unit="s")) for instant in (start, end))
    event = dict.fromkeys(EVENT_COLUMNS) | {"start": first, "end": last, "peak": first, "kind": "missing"}
    return {id_heading(name): value for name, value in ids.items()} | event | {"channels": "", "direction": ""}


@dataclass(frozen=True)
class Findings:
    """In time order."""

    name: str
    ids: dict[str, Any]
    places: pd.DataFrame
    scored: Scored
    channels: list[str]
    table: Table | None = None
    training_rows: int = 0

    def rows(self) -> pd.DataFrame:
        """With several channels, a row's band is that of the one that scored highest."""
        why = self.scored.explanation
        rows = self.places.assign(score=self.scored.scores, flag=self.scored.flags.astype(int))
        if why.bands is None:
            return rows
        leading = why.by_channel.argmax(1)
        rows = rows.assign(**dict(zip(_BAND, why.bands[:, np.arange(len(rows)), leading], strict=True)))
        return rows.assign(channel=np.array(self.channels, object)[leading]) if len(self.channels) > 1 else rows

    def events(self) -> list[dict[str, Any]]:
        scored, times, numbers = self.scored, self.places.iloc[:, -1].array, self.places.index
        times = times if "timestamp" in self.places else numbers.tolist()
        return [
            {id_heading(name): value for name, value in self.ids.items()}
            | {"start": times[event.first], "end": times[event.last], "peak": times[event.peak], "kind": event.kind}
            | {"channels": ", ".join(self.channels[index] for index in event.channels)}
            | {"score": float(scored.scores[event.peak])}
            | {"first_row": int(numbers[event.first]), "last_row": int(numbers[event.last])}
            | {"observed": event.observed, "expected": event.expected, "direction": event.direction}
            for event in find_events(scored)
        ]

    def metrics(self) -> dict[str, float]:
        """Those of the flags, and then TSB-AD's of the scores."""
        if self.table is None or (labels := self.table.labels) is None:
            return {}
        if labels.all() or not labels.any():
            return against_labels(self.scored.flags, labels)
        evaluator = TsbAdEvaluator(labels, tsb_ad_buffer(pd.DataFrame(self.scored.values).ffill().bfill().to_numpy()))
        return against_labels(self.scored.flags, labels) | all_metrics(evaluator, self.scored.scores)
