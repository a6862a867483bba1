"""Our detectors inside TAB: `--model-name tab_ncl.hosts.tab.Chronos+NCL`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.catalog.registry import create, find_detector

_PERCENTAGES = (0.1, 0.5, 1.0, 2, 3, 5.0, 10.0, 15, 20, 25)  # those that TAB tries for its own models


class _Model:
    """One of our detectors, with the methods that TAB calls. TAB builds one for each series."""

    def __init__(self, name: str, anomaly_ratio: float | Sequence[float] = _PERCENTAGES, **settings: Any) -> None:
        self.detector = create(name, **settings)
        self.percentages = anomaly_ratio if isinstance(anomaly_ratio, Sequence) else [anomaly_ratio]

    def detect_fit(self, train: pd.DataFrame, labels: object = None) -> None:
        """Fit on the training part. TAB also offers its `labels`, which are not used."""
        self.detector.fit(train)

    def detect_score(self, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        scores = self.detector.decision_function(test)
        return scores, scores

    def detect_label(self, test: pd.DataFrame) -> tuple[dict[float, np.ndarray], np.ndarray]:
        """Return the flags for each percentage, and the scores.

        A row is flagged if it is in that top share of the training and test scores together, as for TAB's own models.
        """
        scores = self.detector.decision_function(test)
        pooled = np.concatenate([self.detector.decision_scores_, scores])
        return {share: (scores > np.percentile(pooled, 100 - share)).astype(int) for share in self.percentages}, scores

    def __repr__(self) -> str:
        return self.detector.spec.name


def __getattr__(name: str) -> Callable[..., _Model]:
    if name.startswith("_"):
        raise AttributeError(name)
    # An unknown name raises our own error: TAB would report an AttributeError as "Unexpected model info type".
    return partial(_Model, find_detector(name).name)
