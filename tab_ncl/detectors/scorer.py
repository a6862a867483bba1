"""The part of a detector that checks its input, fits and scores."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from tab_ncl.detectors.inputs import as_floats, as_matrix, channel_names, in_training_order
from tab_ncl.detectors.runnable import Runnable
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.stream import History, Stream
from tab_ncl.errors import TabNclError
from tab_ncl.settings import PRECISION, SEED, resolve
from tab_ncl.terms.block import Block, Reach, Standardiser

State = dict[str, np.ndarray]

_HISTORY_ROWS = 2048


@dataclass
class Explanation:
    """Filled in while a block is scored."""

    by_channel: np.ndarray
    by_term: dict[str, np.ndarray] = field(default_factory=dict)


class Scorer(Runnable, ABC):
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
        self.recent_history: History | None = None
        self.saved_notes: dict[str, Any] = {}
        """Plain data that is saved with the detector, for whoever uses it."""
        self._train: np.ndarray | None = None
        self._slots: np.ndarray | None = None

    def _fit(self, train: np.ndarray) -> State:
        """Learn from raw (T, D) values. `self.standardiser` is ready."""
        return {}

    @abstractmethod
    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        """Scores (T,) for raw (T, D) values. Each channel's own scores go into `by_channel` if it is given."""

    def _reach(self) -> Reach | None:
        """How far a score looks back and ahead, once fitted. None, for the whole span, rules out streams."""
        return None

    def _score_block(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        return self._score(block.values, explanation.by_channel if explanation else None)

    def fit(self, train: Any, y: Any = None) -> Self:
        """Learn what is normal.

        Args:
            train: (T,) or (T, D) values, as NumPy or pandas. Gaps and masked cells take the value before them.
            y: Ignored, as in scikit-learn.
        """
        self.fit_in_place(as_matrix(train).copy())
        self.channels = channel_names(train)
        return self

    def fit_in_place(self, train: np.ndarray, slots: np.ndarray | None = None) -> None:
        """`fit` for a checked array that the caller will not change, so that many detectors can share it."""
        standardiser, self._slots = self._standardiser_of(train), slots
        self.state, self.saved_notes = {"mean": standardiser.mean, "deviation": standardiser.deviation}, {}
        try:
            self.state |= self._fit(train) or {}
        except BaseException:
            self.state = {}
            raise
        self._train = train
        self.remember_history(History(train, 0, standardiser, slots))

    def _standardiser_of(self, train: np.ndarray) -> Standardiser:
        return Standardiser.of(train)

    def decision_function(self, values: Any, train_start: int | None = None) -> np.ndarray:
        """A finite score (T,) for each row; higher is more anomalous.

        Args:
            values: (T,) or (T, D) values. A frame's columns are matched to the training ones by name.
            train_start: The row of `values` at which the training part starts, negative if it is before them.
                Without it, the training part is recognised by its values.
        """
        return self.score_block(self.block_of(values, train_start))

    def explain(self, values: Any, by: Literal["channel", "term"] = "channel") -> tuple[np.ndarray, Any]:
        """The scores (T,), and what drove them.

        Args:
            values: As for `decision_function`.
            by: `channel` gives each channel's own score (T, D) in training order, where the highest drove the
                score. `term` gives a frame with a column for each kind of evidence.
        """
        if by not in ("channel", "term"):
            raise TabNclError(f"A score is explained by channel or by term, not by {by!r}.")
        scores, explanation = self.explain_block(self.block_of(values))
        return scores, explanation.by_channel if by == "channel" else pd.DataFrame(explanation.by_term)

    def stream(self) -> Stream:
        """Start scoring rows that follow the training part. The detector itself does not change.

        Example:
            >>> import tab_ncl
            >>> stream = tab_ncl.create("Centered-5").fit([-1, 1, -1, 1, 0, 0, 0, 0]).stream()
            >>> stream.delay, len(stream.update([0, 0, 9])), len(stream.flush())
            (2, 1, 2)
        """
        self._require_fitted()
        if (reach := self._reach()) is None:
            raise TabNclError(f"{self.spec.name} needs the whole span, so it cannot stream. {self._why_no_stream()}")
        if self.recent_history is None:
            raise TabNclError("This detector was saved without its last training rows; fit it again to stream.")
        return Stream(self.score_block, self._as_rows, reach, self.recent_history)

    def _why_no_stream(self) -> str:
        if not self.state["deviation"].all():
            return "A channel that was constant in training may be the cause; Memory and Ensemble[live=true] allow one."
        return "Use decision_function, or a causal detector such as Ensemble with live=true."

    def remember_history(self, history: History) -> None:
        """Make the end of `history` the place from which streams and new files go on."""
        reach = self._reach() or Reach(0, 0)
        self.recent_history = history.trimmed(max(reach.back, _HISTORY_ROWS), reach.stride)

    def block_of(self, values: Any, train_start: int | None = None) -> Block:
        """`values`, checked."""
        values = as_matrix(self._as_rows(values))
        if values.shape[1] != (trained := len(self.state["mean"])):
            raise TabNclError(f"{self.spec.name} was fitted on {trained} channel(s), but got {values.shape[1]}.")
        return Block(values, self.standardiser, train_start)

    def score_block(self, block: Block, explanation: Explanation | None = None) -> np.ndarray:
        scores = np.asarray(self._score_block(block, explanation), dtype=np.float64)
        if scores.shape not in ((len(block),), (len(block), 1)):
            raise TabNclError(f"{self.spec.name} gave scores of shape {scores.shape} for {len(block):,} rows.")
        return self.checked(scores.ravel())

    def explain_block(self, block: Block) -> tuple[np.ndarray, Explanation]:
        explanation = Explanation(np.zeros(block.values.shape, dtype=np.float32))
        scores = self.score_block(block, explanation)
        explanation.by_term = explanation.by_term or {"score": scores}
        return scores, explanation

    @property
    def standardiser(self) -> Standardiser:
        return Standardiser(self.state["mean"], self.state["deviation"])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"seed": self.seed, "device": self.device, "precision": self.precision, **self.settings}

    def set_params(self, **params: Any) -> Self:
        """Change settings. The detector must then be fitted again."""
        self.__dict__ = vars(type(self)(self.spec, **(self.get_params() | params)))
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.spec, **self.get_params())

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.state)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=False), input_tags=InputTags(one_d_array=True, allow_nan=True))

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

    def _as_rows(self, data: Any) -> np.ndarray:
        self._require_fitted()
        if self.channels and isinstance(data, pd.Series) and set(map(str, data.index)) == set(self.channels):
            data = data.to_frame().T.infer_objects()  # one row of a frame
        if self.channels and isinstance(data, pd.DataFrame):
            data = in_training_order(data, self.channels)
        return as_floats(data)

    def __repr__(self) -> str:
        changed = "".join(f", {name}={value!r}" for name, value in self.spec.changed(self.settings).items())
        return f"create({self.spec.address or self.spec.name!r}, seed={self.seed}{changed})"


def mean_over_channels(channels: Iterable[np.ndarray], by_channel: np.ndarray | None) -> np.ndarray:
    """Holds one channel's scores at a time."""
    total, count = np.zeros(1), 0
    for count, scores in enumerate(channels, 1):
        total = total + scores
        if by_channel is not None:
            by_channel[:, count - 1] = scores
    return total / count
