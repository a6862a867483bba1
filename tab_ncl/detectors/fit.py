"""A method with what it learnt from its training rows: checked_scores scores, and calibrated thresholds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from warnings import warn

import numpy as np

from tab_ncl.detectors.calibration import default_rate, threshold_for
from tab_ncl.detectors.inputs import offset_in
from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.errors import TabNclError, describe


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted method. Calibration costs more than fitting does, so it is put off until a threshold is asked for.

    Attributes:
        method: The way of scoring.
        state: What the method's `fit` returned.
        training: The training rows. From a file of an earlier format, they may be only the last few, or none.
        channels: The names of the channels, if the training part was a frame.
        fingerprint: From a file that lacks its training rows: a sum of each one's bits, by which they are recognised.
    """

    method: Method
    state: Any
    training: Rows
    channels: list[str] | None = None
    fingerprint: np.ndarray | None = None

    @classmethod
    def of(cls, method: Method, train: Rows, channels: list[str] | None = None) -> "Fit":
        """Fit the method on the training rows."""
        fewest = method.fewest_training_rows
        if len(train) < fewest:
            raise TabNclError(f"{method.name} needs {fewest} training points or more, but got {len(train)}.")
        return cls(method, method.fit(train), train, channels)

    @property
    def reach(self) -> Reach | None:
        return self.method.reach(self.state)

    def training_start_in(self, values: np.ndarray) -> int | None:
        """Return where the training part starts in `values`, if the method needs to know and either holds the other."""
        if not self.method.remembers_rows:
            return None
        if self.fingerprint is not None:
            fingerprint = values.view(np.uint64).sum(1)
            return offset_in(self.fingerprint[:, None], fingerprint[:, None], exactly=True)
        return offset_in(self.training.values, values)

    def score(self, rows: Rows, explain: bool = False) -> Scores:
        """Return the method's scores, once it is checked that each row has a finite one."""
        scores = self.method.score(self.state, rows, explain)
        total = checked_scores(self.method.name, scores.total, len(rows))
        return replace(scores, total=total, by_term=scores.by_term or {"score": total})

    @cached_property
    def training_scores(self) -> np.ndarray:
        return self.score(self.training).total

    @cached_property
    def held_out_scores(self) -> np.ndarray:
        """The first and last thirds of the training part, each scored by a fit on the rest."""
        train = self.training
        third = len(train) // 3
        if not third or not self.method.overfits or train.train_start != 0:
            return np.empty(0)
        parts = [np.empty(0)]
        try:
            parts.append(self._scores_of_a_fit_on(third, len(train))[:third])
            parts.append(self._scores_of_a_fit_on(0, len(train) - third)[-third:])
        except Exception as error:  # a user's own detector can raise anything
            warn(
                f"{self.method.name} fails on two thirds of its training part ({describe(error)}), "
                "so its threshold rests on the rows that it was fitted on, and may be too low for new rows.",
                stacklevel=1,
            )
        return np.concatenate(parts)

    def _scores_of_a_fit_on(self, start: int, end: int) -> np.ndarray:
        """Return the scores of the whole training part, by a new fit on just those of its rows."""
        values = self.training.values
        fit = Fit.of(self.method.independent_copy(), Rows.for_training(values[start:end].copy()))
        return fit.score(Rows(values, fit.training.standardiser, start)).total

    @cached_property
    def default_threshold(self) -> float:
        return self.threshold_for(default_rate(self.training.step))

    def threshold_for(self, false_alarms: float, new_rows: bool = True) -> float:
        """Return the threshold for that many false alarms a row. `new_rows` are not training rows, and score higher."""
        own = self.method.threshold(self.state, false_alarms)
        if own is not None:
            return own
        samples = [self.training_scores]
        if new_rows:
            samples.append(self.held_out_scores)
        return max(threshold_for(scores, false_alarms) for scores in samples if len(scores))


def checked_scores(name: str, scores: Any, rows: int) -> np.ndarray:
    """Return a detector's output as one finite score for each row, or say what is wrong with it."""
    scores = np.asarray(scores, dtype=np.float64)
    if scores.shape not in ((rows,), (rows, 1)):
        raise TabNclError(f"{name} gave scores of shape {scores.shape} for {rows:,} rows.")
    if not np.isfinite(scores).all():
        raise TabNclError(f"{name} gave {(~np.isfinite(scores)).sum():,} non-finite scores.")
    return scores.ravel()
