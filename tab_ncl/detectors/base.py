"""A detector: the face that a method shows to users, with scikit-learn's and PyOD's conventions."""

from dataclasses import replace
from os import PathLike
from typing import Any, Literal, Self
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.detectors.fit import Fit
from tab_ncl.detectors.flags import flags_of
from tab_ncl.detectors.inputs import as_matrix, blanks_of, channel_names, values_and_times
from tab_ncl.detectors.method import Method, Recipe
from tab_ncl.detectors.rows import Reach, Rows, Standardiser
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.state import Arrays
from tab_ncl.detectors.stream import Stream
from tab_ncl.detectors.subclassed import Subclassed
from tab_ncl.errors import TabNclError
from tab_ncl.factories import imported
from tab_ncl.names import normalised_name
from tab_ncl.settings import PRECISION, SEED, resolve
from tab_ncl.signal.calendar import usual_step

_LABEL_NAMES = ("label", "labels", "anomaly", "is_anomaly")


class NotFitted(TabNclError, AttributeError):
    """scikit-learn expects an AttributeError of what only a fit can give."""


class Detector:
    """What `tab_ncl.create` returns: a method, with checks of its input, a threshold, streams and saving.

    To write a detector of your own, subclass this and write `_score`, and `_fit` if it learns.

    Attributes:
        spec: The detector's description.
        seed: For a detector that is random.
        settings: Every setting's value, with the defaults filled in.
        state: In a subclass: what `_fit` returned. A saved detector holds it.
        standardiser: In a subclass: the training part's mean and deviation.
        stream_: The fit, and the rows that new ones follow. It is None before `fit`.
    """

    state: Arrays
    standardiser: Standardiser
    stream_: Stream | None = None

    def __init__(
        self, spec: DetectorSpec, seed: int = 0, device: str = "auto", precision: str = "auto", **settings: Any
    ) -> None:
        self.spec = spec
        self.seed = SEED.check("seed", seed)
        self.settings = resolve(spec.name, spec.settings, settings)
        recipe = Recipe(spec, self.seed, device, PRECISION.check("precision", precision), self.settings)
        self.method_: Method = imported(spec.method)(recipe) if spec.method else Subclassed(recipe, self)

    def _fit(self, train: np.ndarray) -> Arrays:
        """Learn from raw (T, D) values. `self.standardiser` is ready."""
        return {}

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        """Return the scores (T,) of raw (T, D) values.

        Each channel's own scores go into `by_channel` if it is given.
        """
        raise NotImplementedError("a subclass of Detector must have `_score`")

    def score_reach(self) -> Reach | None:
        """Return how far `_score` looks back and ahead, once fitted. None, for the whole span, rules out streams."""
        return None

    def fit(self, train: Any, y: Any = None) -> Self:
        """Learn what is normal.

        Args:
            train: (T,) or (T, D) values, as NumPy or pandas. Gaps and masked cells take the value before them.
            y: Ignored, as in scikit-learn.
        """
        values, times = values_and_times(train, None)
        channels = channel_names(train)
        for name in channels or ():
            if normalised_name(name) in _LABEL_NAMES:
                warn(f"The column {name!r} is scored as a channel. If it holds labels, leave it out.", stacklevel=2)
        step = None if times is None else usual_step(times)
        self.stream_ = None
        rows = Rows.for_training(as_matrix(values).copy(), times=times, step=step, blank=blanks_of(values))
        self.stream_ = Stream(Fit.of(self.method_, rows, channels), rows)
        return self

    @property
    def _fitted_stream(self) -> Stream:
        if self.stream_ is None:
            raise NotFitted(f"{self.spec.name} is not fitted; call fit(train) first.")
        return self.stream_

    @property
    def fit_(self) -> Fit:
        """The method with what it learnt from the training part."""
        return self._fitted_stream.fit

    def _rows(self, data: Any, train_start: int | None = None) -> Rows:
        """Check a user's data against the training part, and return it as `Rows`."""
        fit = self.fit_
        raw, times = values_and_times(data, fit.channels)
        values = as_matrix(raw)
        trained = fit.training.channels
        if values.shape[1] != trained:
            raise TabNclError(f"{self.spec.name} was fitted on {trained} channel(s), but got {values.shape[1]}.")
        if train_start is None:
            train_start = fit.training_start_in(values)
        return Rows(values, fit.training.standardiser, train_start, times=times, blank=blanks_of(raw))

    def decision_function(self, values: Any, train_start: int | None = None) -> np.ndarray:
        """Return a finite score (T,) for each row; higher is more anomalous.

        Args:
            values: (T,) or (T, D) values. A frame's columns are matched to the training ones by name.
            train_start: The row of `values` at which the training part starts, negative if it is before them.
                Without it, the training part is recognised by its values, to within rounding.
        """
        return self.fit_.score(self._rows(values, train_start)).total

    def explain(self, values: Any, by: Literal["channel", "term"] = "channel") -> tuple[np.ndarray, Any]:
        """Return the scores (T,), and what drove them.

        Args:
            values: As for `decision_function`.
            by: `channel` gives each channel's own score (T, D) in training order, where the highest drove the
                score. `term` gives a frame with a column for each kind of evidence.
        """
        if by not in ("channel", "term"):
            raise TabNclError(f"A score is explained by channel or by term, not by {by!r}.")
        scores = self.fit_.score(self._rows(values), explain=True)
        if by == "channel":
            return scores.total, scores.by_channel
        return scores.total, pd.DataFrame(scores.by_term)

    def predict(self, values: Any) -> np.ndarray:
        """Return 1 for each row of `values` that is flagged, and 0 for the others."""
        rows = self._rows(values)
        return flags_of(self.fit_, rows, self.fit_.score(rows), self.threshold_).astype(int)

    @property
    def decision_scores_(self) -> np.ndarray:
        """The scores of the training part."""
        return self.fit_.training_scores

    @property
    def labels_(self) -> np.ndarray:
        """1 for each training row whose score is above the threshold, and 0 for the others."""
        return (self.decision_scores_ > self.threshold_).astype(int)

    @property
    def threshold_(self) -> float:
        """The threshold for one false alarm in 10,000 rows, or for one a year (at most one in 365) if that is more."""
        return float(self.fit_.default_threshold)

    def threshold_for(self, false_alarms: float) -> float:
        """Return the threshold at which new normal rows raise `false_alarms` events a row, such as 0.001."""
        return self.fit_.threshold_for(false_alarms)

    def stream(self) -> Stream:
        """Start scoring rows that follow the training part, or a saved stream's. The detector itself does not change.

        Example:
            >>> import tab_ncl
            >>> stream = tab_ncl.create("Centered-5").fit([-1, 1, -1, 1, 0, 0, 0, 0]).stream()
            >>> stream.delay, len(stream.update([0, 0, 9])), len(stream.flush())
            (2, 1, 2)
        """
        if self.fit_.reach is None:
            why = "Use decision_function, or a causal detector such as Ensemble with live=true."
            if not self.fit_.training.standardiser.deviation.all():
                why = "A channel that was constant in training may be the cause; Ensemble with live=true allows one."
            raise TabNclError(f"{self.spec.name} needs the whole span, so it cannot stream. {why}")
        if not len(self._fitted_stream.history):
            raise TabNclError("This detector was saved without its last training rows; fit it again to stream.")
        return replace(self._fitted_stream)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted detector to the one file `path`, which `tab_ncl.load` reads."""
        self._fitted_stream.save(path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the seed, the device, the precision and the settings. `deep` is scikit-learn's, and is ignored."""
        recipe = self.method_.recipe
        return {"seed": recipe.seed, "device": recipe.device, "precision": recipe.precision, **recipe.settings}

    def set_params(self, **params: Any) -> Self:
        """Change settings. The detector must then be fitted again."""
        params = self.get_params() | params
        spec = self.spec
        type(self)(spec, **params)  # a wrong setting must leave this one as it is
        vars(self).clear()
        type(self).__init__(self, spec, **params)
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.spec, **self.get_params())

    def __sklearn_is_fitted__(self) -> bool:
        return self.stream_ is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=False), input_tags=InputTags(one_d_array=True, allow_nan=True))

    def __repr__(self) -> str:
        changed = "".join(f", {name}={value!r}" for name, value in self.spec.changed(self.settings).items())
        return f"create({self.spec.address or self.spec.name!r}, seed={self.seed}{changed})"
