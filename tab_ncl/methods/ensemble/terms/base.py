"""The three kinds of term: of one sensor, of several channels together, and of a whole span."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.evidence import TermSum

USUAL_QUANTILE = 0.99  # of a forecast's residuals, beyond which a row counts
SMALLEST_RESIDUAL = 1e-3  # a smaller one is rounding


class SensorTerm(ABC):
    """Evidence from one sensor, with the scored span as a second reference beside the training part."""

    name: str
    weight: float

    @abstractmethod
    def over_span(self, sensor: Sensor) -> np.ndarray:
        """Return the scores (T,), before their weight."""


class FittedTerm(Protocol):
    """What a `LiveTerm` learnt from one sensor's training part."""

    @property
    def reach(self) -> Reach:
        """How far its scores look back and ahead."""

    def score(self, x: np.ndarray, train_start: int | None) -> np.ndarray:
        """Return the scores (T,) of the standardised sensor `x`, in which the training part starts at `train_start`."""


class LiveTerm(SensorTerm):
    """A sensor's term that can also judge new rows by the training part alone."""

    @abstractmethod
    def fit(self, train: np.ndarray) -> FittedTerm:
        """Learn from one standardised sensor's training part (T,)."""


class ChannelsTerm(ABC):
    """Evidence from several channels together. It is fitted on the training part when it is made."""

    name: str
    reach: Reach

    @abstractmethod
    def add_to(self, evidence: TermSum, rows: Rows) -> None:
        """Add the weighted scores of `rows`, on the scale of `evidence`."""


class SpanTerm(ABC):
    """Evidence that needs the whole span, and that is added once the other terms are summed."""

    name: str
    weight: float

    @abstractmethod
    def score(self, sensors: list[Sensor], others: np.ndarray, evidence: TermSum) -> np.ndarray | None:
        """Return the scores (T,) before their weight, or None if the term does not apply to such a series.

        Args:
            sensors: All the series' sensors.
            others: The z-scored sum (T,) of the other kinds of term.
            evidence: For attributing scores to channels.
        """
