"""A user's subclass of `Detector`, with `_fit` and `_score`, as a method."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.method import Method, Recipe, Scores
from tab_ncl.detectors.rows import Reach, Rows, Standardiser
from tab_ncl.detectors.state import Arrays
from tab_ncl.errors import TabNclError, describe

_SAVING_ADVICE = "Return all that `_fit` learns as a dictionary of numeric arrays."


class Subclassed(Method[Arrays]):
    """Runs a user's `Detector` subclass. That may keep anything on itself, so each further fit needs a copy of it."""

    def __init__(self, recipe: Recipe, detector: Any) -> None:
        super().__init__(recipe)
        self.detector = detector

    def _with(self, state: Arrays) -> Any:
        """Return the user's detector, with that state put on it."""
        self.detector.state = state
        self.detector.standardiser = Standardiser(state["mean"], state["deviation"])
        return self.detector

    def fit(self, train: Rows) -> Arrays:
        detector = self._with(dict(vars(train.standardiser)))
        detector.state |= detector._fit(train.values.copy()) or {}
        return detector.state

    def score(self, state: Arrays, rows: Rows, explain: bool) -> Scores:
        by_channel = np.zeros(rows.values.shape, np.float32) if explain else None
        return Scores(self._with(state)._score(rows.values.copy(), by_channel), by_channel)

    def score_pass(self, states: Sequence[Arrays], rows: Rows, channels: range) -> list[tuple[np.ndarray, float]]:
        return [(self.detector.decision_function(rows.values), 0.0)]  # which the subclass may have overridden

    def reach(self, state: Arrays) -> Reach | None:
        return self._with(state).score_reach()

    def independent_copy(self) -> Method[Arrays]:
        return self.detector.__sklearn_clone__().method_

    def stored(self, state: Arrays, train: Rows) -> Arrays:
        """Return the state as arrays, or refuse if they would not bring the detector back.

        Whatever the subclass keeps outside its state is not saved, so a copy that has only the state must score alike.
        """
        refusal = f"{self.name} cannot be saved:"
        for name, value in state.items():
            if not isinstance(name, str) or np.asarray(value).dtype.kind not in "biuf":
                raise TabNclError(f"{refusal} {name!r} is not a numeric array. {_SAVING_ADVICE}")
        arrays = {f"state/{name}": np.array(value) for name, value in state.items()}
        if len(train):
            try:
                scores = Fit(self.independent_copy(), self.restored(arrays), train).training_scores
            except Exception as error:
                raise TabNclError(f"{refusal} a copy fails with {describe(error)}. {_SAVING_ADVICE}") from error
            if not (self.recipe.spec.random or np.allclose(scores, Fit(self, state, train).training_scores)):
                raise TabNclError(f"{refusal} a copy scores differently. {_SAVING_ADVICE}")
        return arrays
