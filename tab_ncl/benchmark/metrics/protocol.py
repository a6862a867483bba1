"""What a protocol is: which rows are scored, by which metrics, and how series are averaged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.errors import TabNclError


def _no_buffer(values: np.ndarray | None, labels: np.ndarray) -> int:
    return 0


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How a suite judges a detector.

    Attributes:
        name: What to call it in messages.
        metrics: Those that every row gets. The first is the headline.
        scores_training_part: Whether the whole series is scored, or only the rows after the training part.
        averages_datasets: Whether a mean is that of the datasets' means, or else that over all series.
        untied: If the headline rewards tied scores: the name of the metric that is the headline without that reward.
            Rankings then go by it.
        buffer: Is given the whole series' values (T, D) and the scored labels. Returns the widest tolerance around an
            anomaly, for the built-in metrics that have one.
        reference: The publisher's own, slow code for some of the metrics, which `--reference-metrics` asks for.
    """

    name: str
    metrics: tuple[Metric, ...]
    scores_training_part: bool = False
    averages_datasets: bool = False
    untied: str | None = None
    buffer: Callable[[np.ndarray | None, np.ndarray], int] = _no_buffer
    reference: tuple[Metric, ...] = ()

    def __post_init__(self) -> None:
        if not self.metrics or len(set(self.names)) < len(self.metrics):
            raise TabNclError(f"The protocol {self.name} needs one metric or more, each with a name of its own.")
        if self.untied not in (None, *self.names):
            raise TabNclError(f"The protocol {self.name} has no metric {self.untied!r} to rank by.")

    @property
    def names(self) -> list[str]:
        return [metric.name for metric in self.metrics]

    @property
    def headline(self) -> str:
        return self.metrics[0].name

    @property
    def ranked_by(self) -> str:
        return self.untied or self.headline

    def mean(self, by_series: pd.DataFrame) -> pd.Series:
        """Return each column's mean, or NaN if it has a gap. The index has the levels `dataset` and `series`."""
        parts = by_series.groupby("dataset").mean() if self.averages_datasets else by_series
        return parts.mean().where(by_series.notna().all())
