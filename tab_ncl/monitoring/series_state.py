"""What `detect` remembers about one series beside its stream. All of it is saved as JSON."""

from dataclasses import dataclass, field, replace
from typing import Any

from tab_ncl.detectors.method import Method
from tab_ncl.monitoring.alarms.holidays import holiday_days
from tab_ncl.monitoring.arrivals import Arrivals
from tab_ncl.monitoring.counters import Counter
from tab_ncl.monitoring.schedule import Calendar, Schedule
from tab_ncl.monitoring.timing import OpenStep
from tab_ncl.signal.calendar import DAY


@dataclass
class OpenEvent:
    """An event that reached the end of the last file, and that the next may continue.

    Attributes:
        start: Its start, as the output wrote it.
        start_time: The same in ISO 8601, if the rows have dates.
        quiet_rows: The rows without a flag since.
    """

    start: str
    start_time: str | None
    quiet_rows: int


@dataclass
class SeriesState:
    """One series' clock, counters, gaps and threshold.

    Attributes:
        step: The usual time from one row to the next: in seconds if `dated`, and else in the source's own units.
        dated: Whether the rows' times are dates.
        last_instant: The time of the history's last row.
        last_written_instant: The time that the source gave that row, which differs if it was not believed.
        last_written: That time as the source spelt it.
        counters: The channels that are running totals, by their number as text.
        absences: When rows are due.
        blanks: For each channel, when its cells are due.
        arrivals: Which rows the history has.
        open_step: The last step of `--resample`, if the next file may add to it.
        open_event: The last event, if the next file may continue it.
        false_alarms: The user's `--false-alarms`.
        threshold: The user's `--threshold`.
        has_vanished: Whether its silence has been reported.
    """

    step: float | None = None
    dated: bool = False
    last_instant: float | None = None
    last_written_instant: float | None = None
    last_written: str | None = None
    counters: dict[str, Counter] = field(default_factory=dict)
    absences: Schedule = field(default_factory=Schedule)
    blanks: list[Schedule] = field(default_factory=list)
    arrivals: Arrivals = field(default_factory=Arrivals)
    open_step: OpenStep | None = None
    open_event: OpenEvent | None = None
    false_alarms: float | str | None = None
    threshold: float | None = None
    has_vanished: bool = False

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "SeriesState":
        """Return the state that `dataclasses.asdict` turned into `saved`."""
        return replace(
            cls(**saved),
            counters={key: Counter(**each) for key, each in saved.get("counters", {}).items()},
            absences=Schedule(**saved.get("absences", {})),
            blanks=[Schedule(**each) for each in saved.get("blanks", [])],
            arrivals=Arrivals(**saved.get("arrivals", {})),
            open_step=OpenStep(**saved["open_step"]) if saved.get("open_step") else None,
            open_event=OpenEvent(**saved["open_event"]) if saved.get("open_event") else None,
        )

    def calendar(self, method: Method) -> Calendar:
        """Return the series' step, with the holidays that the `method` was given."""
        step = self.seconds_a_row
        if step and step <= DAY and method.forecasts and method.settings["holidays"]:
            return Calendar(step, holiday_days(method.settings["holidays"]))
        return Calendar(step)

    @property
    def seconds_a_row(self) -> float | None:
        return self.step if self.dated else None
