"""The contract of a method: pure functions from rows to a state, and from a state and rows to scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.state import Arrays, flatten, rebuild

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

State = TypeVar("State")
Parameters = TypeVar("Parameters")


@dataclass(frozen=True)
class Scores:
    total: np.ndarray
    """(T,); higher is more anomalous."""
    by_channel: np.ndarray | None = None
    """(T, D), if an explanation was asked for."""
    by_term: dict[str, np.ndarray] = field(default_factory=dict)
    band: Callable[[float], np.ndarray] | None = None
    """From a threshold to (3, T, D): each cell's expected value, and the lowest and highest that stay under it."""
    carried: Any = None
    """For a method that learns from row to row: what it knows after the last one."""
    forced_flags: np.ndarray | bool = False
    """(T,): rows to flag whatever the threshold. Scaled by the span, a fault that fills it cannot score high."""

    @classmethod
    def mean_of(cls, channels: Iterable[np.ndarray], explain: bool) -> "Scores":
        """Unless they are to be explained, it holds one channel's scores at a time."""
        total, kept = np.zeros(1), []
        for scores in channels:
            total = total + scores
            kept.append(scores.astype(np.float32) if explain else None)
        return cls(total / len(kept), np.column_stack(kept) if explain else None)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Recipe:
    """All that a method is made from."""

    spec: DetectorSpec
    seed: int
    device: str
    precision: str
    settings: dict[str, Any]

    def parameters(self, kind: type[Parameters]) -> Parameters:
        """A method's dataclass of parameters, with the user's settings in it."""
        names = {each.name for each in fields(kind)}  # type: ignore[arg-type]
        return kind(**{name: value for name, value in self.settings.items() if name in names})


class Method(ABC, Generic[State]):
    """Subclasses write `fit` and `score`, and `reach` if they can stream. None of those changes the method."""

    state_type: Any = Arrays
    """What `fit` returns, which `detectors.state` can store."""
    carried_type: Any = None
    fewest_training_rows = 1
    overfits = True
    """Whether new rows score higher than training rows, so that a threshold needs held-out ones."""
    remembers_rows = False
    """Whether it must know which scored rows are training rows, so as not to match them with themselves."""
    forecasts = False
    """Whether it reads the rows' times, and gives each row an expected value."""
    averages_channels = False
    """Whether the score is a mean over channels that can be scored apart."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.name, self.settings = recipe, recipe.spec.name, recipe.settings

    @abstractmethod
    def fit(self, train: Rows) -> State:
        """Learn what is normal."""

    @abstractmethod
    def score(self, state: State, rows: Rows, explain: bool) -> Scores:
        """With each channel's and each term's part if `explain`."""

    def reach(self, state: State) -> Reach | None:
        """How far a score looks back and ahead. None, for the whole span, rules out streams."""
        return None

    def score_radius(self, state: State) -> int:
        """Over how many rows to either side it spreads the score of one odd row."""
        return 0

    def threshold(self, state: State, false_alarms: float) -> float | None:
        """For a method whose scores are calibrated already: the threshold for that many false alarms a row."""
        return None

    def twin(self) -> "Method[State]":
        """One that can be fitted on other rows without disturbing this one."""
        return self

    def stored(self, state: State, train: Rows) -> Arrays:
        return flatten(state, "state")

    def restored(self, arrays: Arrays) -> State:
        return rebuild(self.state_type, arrays, "state")

    @cached_property
    def encoder(self) -> "Encoder | None":
        if not (backbone := self.recipe.spec.backbone):
            return None
        from tab_ncl.backbones.encoder import Encoder
        from tab_ncl.backbones.locating import locate

        return Encoder(backbone, *locate(backbone, self.settings, self.recipe.device, self.recipe.precision))

    def provenance(self) -> dict[str, str]:
        """What the scores depend on besides the settings and the seed."""
        if not (encoder := self.encoder):
            return {}
        return {
            "weights": encoder.weights.digest,
            "precision": encoder.source.precision,
            "device": encoder.source.device,
        }

    # What the benchmark runner asks. The defaults suit a method with no backbone.

    @property
    def pass_key(self) -> Hashable:
        """Fitted methods with equal keys can be scored in one pass."""
        return id(self)

    def trainable_parameters(self, state: State) -> int | None:
        """How many weights the fit trained by gradient descent."""
        return None

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return []

    def score_pass(self, states: Sequence[State], rows: Rows, channels: range) -> list[tuple[np.ndarray, float]]:
        """For the state of each method that shares this one's key: what `channels` add, and its own seconds."""
        return [(self.score(state, rows, False).total, 0.0) for state in states]
