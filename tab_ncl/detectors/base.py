"""What every detector does: check its input, fit, score, flag, and describe itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from tab_ncl.detectors.inputs import Standardiser, as_matrix, channel_names, in_training_order
from tab_ncl.detectors.settings import PRECISION, SEED, resolve
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.errors import TabNclError

State = dict[str, np.ndarray]

CONTAMINATION = 0.001


class Detector(ABC):
    """Subclasses write `_score`, and `_fit` if they learn. What they learn goes in `self.state`, which is saved."""

    def __init__(
        self, spec: DetectorSpec, seed: int = 0, device: str = "auto", precision: str = "auto", **settings: Any
    ) -> None:
        self.spec = spec
        self.seed = SEED.check("seed", seed)
        self.device = device
        self.precision = PRECISION.check("precision", precision)
        self.settings = resolve(spec.name, spec.settings, settings)
        self.state: State = {}
        self.channels: list[str] | None = None
        self._train: np.ndarray | None = None

    def _fit(self, train: np.ndarray) -> State:
        """Learn from raw (T, D) values. `self.standardiser` is ready."""
        return {}

    @abstractmethod
    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        """Scores (T,) for raw (T, D) values. Each channel's own scores go into `by_channel` if it is given."""

    def fit(self, train: Any, y: Any = None) -> Self:
        """Learn what is normal from (T,) or (T, D) values. `y` is ignored, as in scikit-learn."""
        self.fit_in_place(as_matrix(train).copy())
        self.channels = channel_names(train)
        return self

    def fit_in_place(self, train: np.ndarray) -> None:
        """`fit` for a checked array that the caller will not change, so that many detectors can share it."""
        standardiser = Standardiser.of(train)
        self.state = {"mean": standardiser.mean, "deviation": standardiser.deviation}
        try:
            self.state |= self._fit(train)
        except BaseException:
            self.state = {}
            raise
        self._train = train

    def decision_function(self, values: Any) -> np.ndarray:
        """A finite score (T,) for each row; higher is odder."""
        return self.checked(self._score(self._prepare(values), None))

    def explain(self, values: Any) -> tuple[np.ndarray, np.ndarray]:
        """The scores (T,), and each channel's own (T, D) in training order: the highest drove the score."""
        values = self._prepare(values)
        by_channel = np.zeros(values.shape, dtype=np.float32)
        return self.checked(self._score(values, by_channel)), by_channel

    def predict(self, values: Any) -> np.ndarray:
        """1 where the score is above `threshold_`, else 0."""
        return (self.decision_function(values) > self.threshold_).astype(int)

    @property
    def decision_scores_(self) -> np.ndarray:
        """The scores of the training part, computed on first use."""
        if "training_scores" not in self.state:
            if self._train is None:
                raise AttributeError(f"{self.spec.name} has no training scores until it is fitted.")
            self.state["training_scores"] = self.decision_function(self._train)
        return self.state["training_scores"]

    @property
    def threshold_(self) -> float:
        """What `predict` flags above, set on the training part on first use."""
        if "threshold" not in self.state:
            if self._train is None:
                raise AttributeError(f"{self.spec.name} has no threshold until it is fitted.")
            self.state["threshold"] = np.array(self._threshold())
        return float(self.state["threshold"])

    def _threshold(self) -> float:
        """The score that one training point in a thousand exceeds."""
        return float(np.quantile(self.decision_scores_, 1 - CONTAMINATION))

    @property
    def labels_(self) -> np.ndarray:
        return (self.decision_scores_ > self.threshold_).astype(int)

    @property
    def standardiser(self) -> Standardiser:
        return Standardiser(self.state["mean"], self.state["deviation"])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"seed": self.seed, "device": self.device, "precision": self.precision, **self.settings}

    def set_params(self, **params: Any) -> Self:
        """Change settings. The detector must then be fitted again."""
        vars(self).update(vars(type(self)(self.spec, **(self.get_params() | params))))
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.spec, **self.get_params())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted detector to one file, which `tab_ncl.load` reads."""
        from tab_ncl.detectors.saved import save

        self._require_fitted()
        save(self, path)

    def provenance(self) -> dict[str, str]:
        """What the scores depend on besides the settings and the seed."""
        return {}

    def checked(self, scores: np.ndarray) -> np.ndarray:
        if not np.isfinite(scores).all():
            raise TabNclError(f"{self.spec.name} gave {(~np.isfinite(scores)).sum():,} non-finite scores.")
        return scores

    def _require_fitted(self) -> None:
        if not self.state:
            raise TabNclError(f"{self.spec.name} is not fitted; call fit(train) first.")

    def _prepare(self, data: Any) -> np.ndarray:
        self._require_fitted()
        if self.channels and isinstance(data, pd.DataFrame):
            data = in_training_order(data, self.channels)
        values = as_matrix(data)
        if values.shape[1] != (trained := len(self.state["mean"])):
            raise TabNclError(f"{self.spec.name} was fitted on {trained} channel(s), but got {values.shape[1]}.")
        return values

    def __repr__(self) -> str:
        changed = "".join(f", {name}={value!r}" for name, value in self.spec.changed(self.settings).items())
        return f"create({self.spec.name!r}, seed={self.seed}{changed})"


def mean_over_channels(channels: Iterable[np.ndarray], by_channel: np.ndarray | None) -> np.ndarray:
    """Holds one channel's scores at a time."""
    total, count = np.zeros(1), 0
    for count, scores in enumerate(channels, 1):
        total = total + scores
        if by_channel is not None:
            by_channel[:, count - 1] = scores
    return total / count
