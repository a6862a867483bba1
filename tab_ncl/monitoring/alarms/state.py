"""What the alarms learn in training, and what they carry from row to row."""

from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.state import Arrays
from tab_ncl.monitoring.alarms.evidence import Evidence
from tab_ncl.monitoring.alarms.expectation import Channel, Smoothed
from tab_ncl.monitoring.alarms.signals import Relations
from tab_ncl.monitoring.alarms.smoother import State
from tab_ncl.signal.neighbours import Reference


@dataclass(frozen=True)
class Past:
    """All that one channel's later rows need of its earlier ones.

    Attributes:
        smoothers: The state of the quick smoother, and of any lasting one.
        recent: The last rows of each signal, and of the values that signals are made from, by name.
        openings: For a channel that shuts: how many values other than zero each shut phase has had.
    """

    smoothers: list[State]
    recent: Arrays
    openings: np.ndarray | None = None

    def followed_by(self, name: str, new: np.ndarray) -> np.ndarray:
        """Return the recent rows of the signal `name`, and then the `new` ones."""
        return np.append(self.recent.get(name, []), new)


@dataclass(frozen=True)
class FittedChannel:
    """What was learnt about one channel.

    Attributes:
        channel: How its rows are forecast.
        evidence: The calibration of each term that it has, by the term's name.
        cycles: Its training windows, if it has a cycle that does not follow the calendar.
        usual_noise: The mean of its noise signal in training, which is taken away from later ones.
        in_training: The smoothed training part, which a file that is its own reference needs again. It is not saved.
    """

    channel: Channel
    evidence: dict[str, Evidence]
    cycles: Reference | None = None
    usual_noise: float = 0.0
    in_training: Smoothed | None = None


@dataclass(frozen=True)
class FittedState:
    """The alarms' state.

    Attributes:
        channels: What was learnt about each channel.
        relations: The regression of each channel on the others, if there are several.
        origin: The local time of the first training row, or NaN if the rows had no times.
        step: The usual seconds from one row to the next, if the rows had times.
        training_rows: The length of the training part.
        last: Each channel's past at the end of the training part.
    """

    channels: list[FittedChannel]
    relations: Relations | None
    origin: float
    step: float | None
    training_rows: int
    last: list[Past]
