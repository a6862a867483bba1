"""What a metric is, and how several are computed for one series."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tab_ncl.errors import TabNclError
from tab_ncl.sources import digest_of_factories, foreign_packages


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A figure of one detector on one series. It is the target of an entry point in the group `tab_ncl.metrics`.

    Attributes:
        name: The heading of its column.
        compute: Is given the scored span's labels (T,) as booleans, with some of each, and its finite scores (T,).
            Returns a number of any range. Both arrays are read-only.
        higher_is_better: Which way rankings go.
        version: Raise this when the figures change. Stored scores are then evaluated again, as they are after an edit
            to the package that `compute` is in.
        summary: One sentence for the report, on what the figure means.
        limits: The lowest and the highest possible figure, if there are any. A failed run counts as the worse of
            them, and otherwise as the worst figure that any detector has on that series.
        negligible: A difference that does not matter. Without one, no two detectors are ever called level.
    """

    name: str
    compute: Callable[[np.ndarray, np.ndarray], float]
    higher_is_better: bool = True
    version: int = 1
    summary: str = ""
    limits: tuple[float, float] | None = None
    negligible: float | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w\-+.@%() ]*(?<! )", self.name):
            raise TabNclError(f"A metric's name takes letters, digits, spaces and -+.@%(), so {self.name!r} is none.")

    @property
    def sign(self) -> int:
        """1 or -1: times this, a higher figure is always better."""
        return 1 if self.higher_is_better else -1

    @cached_property
    def stamp(self) -> str:
        """The version of its code. For a plugin, it includes a digest of the package's source."""
        if not foreign_packages([self.compute]):
            return str(self.version)
        return f"{self.version} code {digest_of_factories([self.compute])}"


Pass = Callable[[np.ndarray, np.ndarray], dict[str, float]]
"""From scores, and the same scores in ascending order, to several figures by name."""


@dataclass(frozen=True)
class FromPass:
    """A `compute` that takes its figure from a pass over the scores, which gives several metrics at once.

    Attributes:
        prepare: Is given the labels and the buffer, and returns the pass for them.
        name: The figure to take.
    """

    prepare: Callable[[np.ndarray, int], Pass]
    name: str

    def __call__(self, labels: np.ndarray, scores: np.ndarray, buffer: int = 0) -> float:
        return self.prepare(labels, buffer)(scores, np.sort(scores))[self.name]


class Evaluator:
    """Computes metrics for one series' labels. What depends on the labels alone serves any number of score vectors.

    Args:
        labels: Those of the scored span (T,).
        buffer: The widest tolerance around an anomaly, in rows, for the metrics that have one.
    """

    def __init__(self, labels: np.ndarray, buffer: int) -> None:
        self.labels = _read_only(labels.astype(bool))
        self.buffer = buffer
        self._passes: dict[Any, Pass] = {}

    def figures(self, scores: np.ndarray, metrics: Iterable[Metric]) -> dict[str, float]:
        """Return each metric's figure for the `scores` (T,), by name. Metrics that share a pass make it only once."""
        scores = _read_only(scores)
        ascending = None
        by_pass: dict[Any, dict[str, float]] = {}
        figures = {}
        for metric in metrics:
            if not isinstance(metric.compute, FromPass):
                figures[metric.name] = _checked(metric, metric.compute(self.labels, scores))
                continue
            prepare = metric.compute.prepare
            if ascending is None:
                ascending = np.sort(scores)
            if prepare not in self._passes:
                self._passes[prepare] = prepare(self.labels, self.buffer)
            if prepare not in by_pass:
                by_pass[prepare] = self._passes[prepare](scores, ascending)
            figures[metric.name] = float(by_pass[prepare][metric.compute.name])
        return figures


def _read_only(array: np.ndarray) -> np.ndarray:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def _checked(metric: Metric, figure: Any) -> float:
    if np.ndim(figure) or np.asarray(figure).dtype.kind not in "biuf" or not np.isfinite(figure):
        raise TabNclError(f"The metric {metric.name} gave {figure!r}, where one finite number was needed.")
    if metric.limits and not metric.limits[0] <= figure <= metric.limits[1]:
        raise TabNclError(f"The metric {metric.name} gave {figure!r}, which is outside its limits {metric.limits}.")
    return float(figure)
