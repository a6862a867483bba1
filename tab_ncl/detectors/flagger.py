"""The part of a detector that sets a threshold from its training part, and flags the rows above it."""

from typing import Any
from warnings import warn

import numpy as np

from tab_ncl.alarms.calibration import DEFAULT_RATE, threshold_for
from tab_ncl.detectors.scorer import Scorer
from tab_ncl.errors import TabNclError, describe


class Flagger(Scorer):
    def predict(self, values: Any) -> np.ndarray:
        """1 for each row of `values` whose score is above `threshold_`, else 0."""
        return (self.decision_function(values) > self.threshold_).astype(int)

    @property
    def decision_scores_(self) -> np.ndarray:
        """The scores of the training part, computed on first use."""
        if "training_scores" not in self.state:
            if self._train is None:
                raise AttributeError(f"{self.spec.name} has no training scores until it is fitted.")
            self.state["training_scores"] = self._training_scores(self._train)
        return self.state["training_scores"]

    def _training_scores(self, train: np.ndarray) -> np.ndarray:
        return self.decision_function(train)

    @property
    def threshold_(self) -> float:
        """What `predict` flags above: normal data is expected to raise one false alarm in 10,000 rows."""
        if "threshold" not in self.state:
            if self._train is None:
                raise AttributeError(f"{self.spec.name} has no threshold until it is fitted.")
            self.state["threshold"] = np.array(self._threshold())
        return float(self.state["threshold"])

    def _threshold(self) -> float:
        return self.threshold_for(DEFAULT_RATE)

    def threshold_for(self, false_alarms: float, new_rows: bool = True) -> float:
        """The threshold at which normal data raises that many false alarms a row.

        Args:
            false_alarms: Such as 0.001, for one in a thousand rows.
            new_rows: Whether it is for rows that the detector was not fitted on, which tend to score higher.
        """
        self._require_fitted()
        if new_rows and "held_out_scores" not in self.state and self._train is not None:
            self.state["held_out_scores"] = self._held_out_scores(self._train)
        samples = [self.decision_scores_, self.state.get("held_out_scores", np.empty(0))][: 1 + new_rows]
        return max(threshold_for(scores, false_alarms) for scores in samples if len(scores))

    def _held_out_scores(self, train: np.ndarray) -> np.ndarray:
        """The first and last thirds of the training part, each scored by a copy that was fitted on the rest."""
        third, parts = len(train) // 3, []
        try:
            for fitted, scored in ((slice(third, None), slice(third)), (slice(-third), slice(-third, None))):
                copy = self.__sklearn_clone__()
                copy.fit_in_place(train[fitted].copy())
                parts.append(copy.decision_function(train)[scored])
        except TabNclError:
            pass  # it needs more rows than two thirds hold
        except Exception as error:  # so may a user's own detector, which can raise anything
            warn(
                f"{self.spec.name} fails on two thirds of its training part with {describe(error)}, "
                "so its threshold may be too low for new rows.",
                stacklevel=1,
            )
        return np.concatenate([np.empty(0), *parts])

    @property
    def labels_(self) -> np.ndarray:
        return (self.decision_scores_ > self.threshold_).astype(int)
