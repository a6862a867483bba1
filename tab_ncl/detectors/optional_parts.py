"""The parts of a `Method` that only the alarms or the benchmark runner need. Most methods keep these defaults."""

from collections.abc import Hashable
from typing import Any

from tab_ncl.backbones.windows import Workload


class ForMonitoring:
    """What `tab-ncl detect` and streams ask of a method.

    Attributes:
        forecasts: Whether it reads the rows' times, and gives each row an expected value.
        stream_state_type: If it learns from row to row: the type of `Scores.stream_state`, so that this can be saved.
    """

    forecasts = False
    stream_state_type: Any = None

    @property
    def refits_as_it_grows(self) -> bool:
        """Whether a young stream fits it again from time to time, on all rows so far."""
        return False

    def threshold(self, state: Any, false_alarms: float) -> float | None:
        """If its scores are calibrated already, return the threshold for that many false alarms a row."""
        return None

    def score_radius(self, state: Any) -> int:
        """Return over how many rows to either side it spreads the score of one odd row."""
        return 0


class ForBenchmarks:
    """What the benchmark runner asks of a method. The defaults suit one with no backbone.

    Attributes:
        averages_channels: Whether the score is a mean over channels that can be scored apart.
    """

    averages_channels = False

    @property
    def pass_key(self) -> Hashable:
        """Fitted methods with equal keys can be scored in one pass of their backbone."""
        return id(self)

    def trainable_parameters(self, state: Any) -> int | None:
        """Return how many weights the fit trained by gradient descent."""
        return None

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        """Return the windows that its backbone must encode for one channel, for `--dry-run`."""
        return []
