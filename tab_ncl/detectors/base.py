"""A detector: it checks its input, fits, scores, flags, streams and is saved."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.block import Block, Explanation, Reach, Standardiser
from tab_ncl.detectors.calibration import default_rate, threshold_for
from tab_ncl.detectors.history import HISTORY_ROWS, Circumstances, history_arrays, history_of
from tab_ncl.detectors.inputs import as_floats, as_matrix, blanks_of, channel_names, in_training_order, times_of
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.state import Arrays
from tab_ncl.detectors.storage import Snapshot, write_snapshots
from tab_ncl.detectors.stream import Stream
from tab_ncl.errors import TabNclError, describe
from tab_ncl.names import plain
from tab_ncl.settings import PRECISION, SEED, resolve

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

Parameters = TypeVar("Parameters")
_LABEL_NAMES = ("label", "labels", "anomaly", "is_anomaly")
_SAVING_ADVICE = "Return all that `_fit` learns as a dictionary of numeric arrays."


class Detector(ABC):
    """Subclasses write `_score`, and `_fit` if they learn. What they learn goes in `self.state`, which is saved."""

    forecasts_by_the_calendar = False
    """Whether it reads the rows' times and `circumstances`, and gives each row an expected value."""

    def __init__(
        self, spec: DetectorSpec, seed: int = 0, device: str = "auto", precision: str = "auto", **settings: Any
    ) -> None:
        self.spec = spec
        self.seed = SEED.check("seed", seed)
        self.device = device
        self.precision = PRECISION.check("precision", precision)
        self.settings = resolve(spec.name, spec.settings, settings)
        self.state: Arrays = {}
        self.channels: list[str] | None = None
        self.circumstances = Circumstances()
        self.recent_history: Block | None = None
        """The latest rows that it has seen, from which streams and new files go on."""
        self._training: Block | None = None
        self._waiting_rows = 0

    def _fit(self, train: np.ndarray) -> Arrays:
        """Learn from raw (T, D) values. `self.standardiser` is ready."""
        return {}

    @abstractmethod
    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        """Scores (T,) for raw (T, D) values. Each channel's own scores go into `by_channel` if it is given."""

    def score_reach(self) -> Reach | None:
        """How far a score looks back and ahead, once fitted. None, for the whole span, rules out streams."""
        return self._reach()

    def _reach(self) -> Reach | None:
        """The earlier name of `score_reach`, which a subclass may write in its place."""
        return None

    def _score_block(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        return self._score(block.values, explanation.by_channel if explanation else None)

    def provenance(self) -> dict[str, str]:
        """What the scores depend on besides the settings and the seed."""
        if not (encoder := self.backbone_encoder):
            return {}
        return {"revision": encoder.revision, "precision": encoder.source.precision, "device": encoder.source.device}

    # Fitting and scoring.

    def fit(self, train: Any, y: Any = None) -> Self:
        """Learn what is normal.

        Args:
            train: (T,) or (T, D) values, as NumPy or pandas. Gaps and masked cells take the value before them.
            y: Ignored, as in scikit-learn.
        """
        values, times = as_floats(train), self._times_of(train)
        self.circumstances = Circumstances.of(times)
        self.fit_in_place(as_matrix(values).copy(), times, blanks_of(values))
        self.channels = channel_names(train)
        for name in (name for name in self.channels or () if plain(name) in _LABEL_NAMES):
            warn(f"The column {name!r} is scored as a channel. If it holds labels, leave it out.", stacklevel=2)
        return self

    def fit_in_place(self, train: np.ndarray, times: np.ndarray | None = None, blank: np.ndarray | None = None) -> None:
        """`fit` for a checked array that the caller will not change, so that many detectors can share it."""
        standardiser = self._standardiser_of(train)
        self._training = self.recent_history = Block(train, standardiser, train_start=0, times=times, blank=blank)
        self.state, self._waiting_rows = {"mean": standardiser.mean, "deviation": standardiser.deviation}, 0
        try:
            self.state |= self._fit(train) or {}
        except BaseException:
            self.state, self._training = {}, None
            raise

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

    def rows_of(self, data: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """What a user passed as floats in training order, with gaps still open, and its times."""
        self._require_fitted()
        if self.channels and isinstance(data, pd.Series) and set(map(str, data.index)) == set(self.channels):
            data = data.to_frame().T.infer_objects()  # one row of a frame
        if self.channels and isinstance(data, pd.DataFrame):
            data = in_training_order(data, self.channels)
        return as_floats(data), self._times_of(data)

    def _times_of(self, data: Any) -> np.ndarray | None:
        return times_of(data) if self.forecasts_by_the_calendar else None

    def block_of(self, data: Any, train_start: int | None = None) -> Block:
        """`data`, checked."""
        rows, times = self.rows_of(data)
        if (values := as_matrix(rows)).shape[1] != (trained := self.channel_count):
            raise TabNclError(f"{self.spec.name} was fitted on {trained} channel(s), but got {values.shape[1]}.")
        return Block(values, self.standardiser, train_start, times=times, blank=blanks_of(rows))

    def placed(self, block: Block) -> Block:
        """With its `train_start`, if this detector needs that and recognises its training part in the block."""
        return block

    def score_block(self, block: Block, explanation: Explanation | None = None) -> np.ndarray:
        scores = np.asarray(self._score_block(block, explanation), dtype=np.float64)
        if scores.shape not in ((len(block),), (len(block), 1)):
            raise TabNclError(f"{self.spec.name} gave scores of shape {scores.shape} for {len(block):,} rows.")
        return self.checked(scores.ravel())

    def explain_block(self, block: Block, threshold: float | None = None) -> tuple[np.ndarray, Explanation]:
        explanation = Explanation(np.zeros(block.values.shape, dtype=np.float32), threshold=threshold)
        scores = self.score_block(block, explanation)
        explanation.by_term = explanation.by_term or {"score": scores}
        return scores, explanation

    def checked(self, scores: np.ndarray) -> np.ndarray:
        if not np.isfinite(scores).all():
            raise TabNclError(f"{self.spec.name} gave {(~np.isfinite(scores)).sum():,} non-finite scores.")
        return scores

    def _require_fitted(self) -> None:
        if not self.state:
            raise TabNclError(f"{self.spec.name} is not fitted; call fit(train) first.")

    @property
    def standardiser(self) -> Standardiser:
        return Standardiser(self.state["mean"], self.state["deviation"])

    @property
    def channel_count(self) -> int:
        return len(self.state["mean"])

    @property
    def training_block(self) -> Block:
        if self._training is None:
            raise AttributeError(f"{self.spec.name} has no training scores or threshold until it is fitted.")
        return self._training

    def parameters_as(self, kind: type[Parameters]) -> Parameters:
        """A method's dataclass of parameters, with the user's settings in it."""
        names = {each.name for each in fields(kind)}  # type: ignore[arg-type]
        return kind(**{name: value for name, value in self.settings.items() if name in names})

    # Flagging.

    def predict(self, values: Any) -> np.ndarray:
        """1 for each row of `values` whose score is above `threshold_`, else 0."""
        return (self.decision_function(values) > self.threshold_).astype(int)

    @property
    def decision_scores_(self) -> np.ndarray:
        """The scores of the training part, computed on first use."""
        if "training_scores" not in self.state:
            self.state["training_scores"] = self._training_scores(self.training_block.values)
        return self.state["training_scores"]

    def _training_scores(self, train: np.ndarray) -> np.ndarray:
        return self.decision_function(train)

    @property
    def labels_(self) -> np.ndarray:
        return (self.decision_scores_ > self.threshold_).astype(int)

    @property
    def threshold_(self) -> float:
        """What `predict` flags above: that of one false alarm in 10,000 rows, or of more if rows are days apart."""
        if "threshold" not in self.state:
            self.training_block  # noqa: B018  (scikit-learn expects an AttributeError before fitting)
            self.state["threshold"] = np.array(self.threshold_for(default_rate(self.circumstances.step)))
        return float(self.state["threshold"])

    def threshold_for(self, false_alarms: float, new_rows: bool = True) -> float:
        """The threshold at which normal data raises that many false alarms a row.

        Args:
            false_alarms: Such as 0.001, for one in a thousand rows.
            new_rows: Whether it is for rows that the detector was not fitted on, which tend to score higher.
        """
        self._require_fitted()
        if new_rows and "held_out_scores" not in self.state and self._training is not None:
            self.state["held_out_scores"] = self._held_out_scores(self._training.values)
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
        except Exception as error:  # a user's own detector can raise anything
            warn(
                f"{self.spec.name} fails on two thirds of its training part ({describe(error)}), "
                "so its threshold rests on the rows that it was fitted on, and may be too low for new rows.",
                stacklevel=1,
            )
        return np.concatenate([np.empty(0), *parts])

    # Streaming.

    def stream(self) -> Stream:
        """Start scoring rows that follow the training part, or a saved stream's. The detector itself does not change.

        Example:
            >>> import tab_ncl
            >>> stream = tab_ncl.create("Centered-5").fit([-1, 1, -1, 1, 0, 0, 0, 0]).stream()
            >>> stream.delay, len(stream.update([0, 0, 9])), len(stream.flush())
            (2, 1, 2)
        """
        self._require_fitted()
        if self.score_reach() is None:
            why = "Use decision_function, or a causal detector such as Ensemble with live=true."
            if not self.state["deviation"].all():
                why = "A channel that was constant in training may be the cause; Ensemble with live=true allows one."
            raise TabNclError(f"{self.spec.name} needs the whole span, so it cannot stream. {why}")
        if self.recent_history is None:
            raise TabNclError("This detector was saved without its last training rows; fit it again to stream.")
        return Stream(self, self.recent_history, self._waiting_rows)

    def trimmed(self, history: Block, keep: int) -> Block:
        """The end of a history: its last `keep` rows at least, with all that their scores look back on."""
        reach = self.score_reach() or Reach(0, 0)
        cut = max(len(history) - keep - max(reach.back, 1), 0) // reach.stride * reach.stride
        return replace(history.rows(cut), carried=self._carried_past(history, cut)) if cut else history

    def _carried_past(self, history: Block, rows: int) -> Arrays | None:
        """For a detector that learns from row to row: what it knows after the first `rows`."""
        return None

    # Saving.

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted detector to the one file `path`, which `tab_ncl.load` reads."""
        write_snapshots(Path(path), [self.snapshot(self.recent_history, self._waiting_rows)])

    def snapshot(self, history: Block | None, waiting: int = 0, keep: int = HISTORY_ROWS) -> Snapshot:
        """All that is saved, with the end of `history`, whose last `waiting` rows have no final score yet."""
        self._require_fitted()
        arrays = {"training_scores": self.decision_scores_, "threshold": np.array(self.threshold_)} | self._stored()
        self._require_storable(arrays)
        provenance = self.provenance()
        description = {
            "detector": self.spec.name,
            "address": self.spec.address,
            "seed": self.seed,
            "settings": self.settings,
            "channels": self.channels,
            "revision": provenance.get("revision"),
            "precision": provenance.get("precision", self.precision),
            "circumstances": vars(self.circumstances),
            "waiting": waiting,
        }
        return Snapshot(
            description, arrays | (history_arrays(self.trimmed(history, waiting + keep)) if history else {})
        )

    def _stored(self) -> Arrays:
        return self.state

    def _require_storable(self, arrays: Arrays) -> None:
        """What a subclass keeps outside `state` is not saved, so a copy that has only `state` must score alike."""
        refusal = f"{self.spec.name} cannot be saved:"
        for name, value in arrays.items():
            if not isinstance(name, str) or np.asarray(value).dtype.kind not in "biuf":
                raise TabNclError(f"{refusal} {name!r} is not a numeric array. {_SAVING_ADVICE}")
        if self._training is None or type(self).__module__.startswith("tab_ncl."):
            return
        copy = self.__sklearn_clone__()
        copy._restore({name: np.array(value) for name, value in arrays.items()})
        try:
            scores = copy.decision_function(self._training.values)
        except Exception as error:
            raise TabNclError(f"{refusal} a copy fails with {describe(error)}. {_SAVING_ADVICE}") from error
        if not (self.spec.random or np.allclose(scores, self.decision_scores_)):
            raise TabNclError(f"{refusal} a copy scores differently. {_SAVING_ADVICE}")

    def restore_saved(self, saved: Snapshot) -> None:
        """Become the fitted detector that `snapshot` described."""
        description, arrays = saved
        self.channels, self._waiting_rows = description["channels"], description["waiting"]
        self.circumstances, self.recent_history = Circumstances(**description["circumstances"]), history_of(arrays)
        self._restore({name: array for name, array in arrays.items() if not name.startswith("history/")})

    def _restore(self, arrays: Arrays) -> None:
        self.state = arrays

    # What the benchmark runner asks. The defaults suit a detector with no backbone.

    @cached_property
    def backbone_encoder(self) -> "Encoder | None":
        if not (backbone := self.spec.backbone):
            return None
        from tab_ncl.backbones.encoder import Encoder
        from tab_ncl.backbones.locating import locate

        return Encoder(backbone, *locate(backbone, self.settings, self.device, self.precision))

    @property
    def pass_key(self) -> Hashable:
        """Fitted detectors with equal keys can be scored in one pass."""
        return id(self)

    @property
    def averages_channels(self) -> bool:
        """Whether the score is a mean over channels that can be scored apart."""
        return False

    @property
    def trainable_parameters(self) -> int | None:
        """How many weights the last fit trained by gradient descent."""
        return None

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return []

    def score_pass(self, sharing: Sequence[Any], block: Block, channels: range) -> list[tuple[np.ndarray, float]]:
        """For each detector that shares this one's key: what `channels` add to its scores, and its own seconds."""
        return [(detector.decision_function(block.values), 0.0) for detector in sharing]

    # scikit-learn's conventions.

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

    def __repr__(self) -> str:
        changed = "".join(f", {name}={value!r}" for name, value in self.spec.changed(self.settings).items())
        return f"create({self.spec.address or self.spec.name!r}, seed={self.seed}{changed})"
