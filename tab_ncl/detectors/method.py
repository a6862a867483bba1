"""The contract of a method: pure functions from rows to a state, and from a state and rows to scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from tab_ncl.detectors.optional_parts import ForBenchmarks, ForMonitoring
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.detectors.state import Arrays, flatten, rebuild

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

State = TypeVar("State")
Parameters = TypeVar("Parameters")


@dataclass(frozen=True)
class Scores:
    """What a method says about T rows of D channels.

    Attributes:
        total: (T,): each row's score. Higher is more anomalous.
        by_channel: (T, D): each channel's own score, if an explanation was asked for.
        by_term: Each term's part (T,), by its name, if the method has several.
        band: From a threshold to (3, T, D): each cell's expected value, and the lowest and highest that stay under it.
        stream_state: For a method that learns from row to row: what it knows after the last one. The next rows bring it
            back as `Rows.stream_state`.
        forced_flags: (T,): rows to flag whatever the threshold. A method that scales its scores by the span needs them,
            because a fault that fills the span cannot score high.
    """

    total: np.ndarray
    by_channel: np.ndarray | None = None
    by_term: dict[str, np.ndarray] = field(default_factory=dict)
    band: Callable[[float], np.ndarray] | None = None
    stream_state: Any = None
    forced_flags: np.ndarray | bool = False

    @classmethod
    def mean_of(cls, channels: Iterable[np.ndarray], explain: bool) -> "Scores":
        """Return the mean of the channels' scores. Unless they are to be explained, only one is held at a time."""
        total = np.zeros(1)
        count = 0
        kept = []
        for scores in channels:
            total = total + scores
            count += 1
            if explain:
                kept.append(scores.astype(np.float32))
        return cls(total / count, np.column_stack(kept) if explain else None)


@dataclass(frozen=True)
class Recipe:
    """All that a method is made from: its `spec`, the `seed`, the `device`, the `precision` and its `settings`."""

    spec: DetectorSpec
    seed: int
    device: str
    precision: str
    settings: dict[str, Any]

    def parameters(self, kind: type[Parameters]) -> Parameters:
        """Return a method's dataclass of parameters, with the user's settings in it."""
        names = {each.name for each in fields(kind)}  # type: ignore[arg-type]
        return kind(**{name: value for name, value in self.settings.items() if name in names})


class Method(ForMonitoring, ForBenchmarks, ABC, Generic[State]):
    """A way of scoring rows. A subclass writes `fit` and `score`, and `reach` if it can stream.

    None of those changes the method itself: all that it learns is in the state that `fit` returns.

    Attributes:
        state_type: The type of that state. Name your dataclass here, or a saved detector cannot be loaded.
        fewest_training_rows: With fewer, `fit` is not called.
        overfits: Whether new rows score higher than training rows, so that a threshold needs held-out ones.
        remembers_rows: Whether it must know which scored rows are training rows, so as not to match them to themselves.
        settings: The user's settings, with the defaults filled in.
    """

    state_type: Any = Arrays
    fewest_training_rows = 1
    overfits = True
    remembers_rows = False

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.name = recipe.spec.name
        self.settings = recipe.settings

    @abstractmethod
    def fit(self, train: Rows) -> State:
        """Learn what is normal from the training rows, and return that as the state."""

    @abstractmethod
    def score(self, state: State, rows: Rows, explain: bool) -> Scores:
        """Return a score for each row. If `explain`, add each channel's and each term's part."""

    def reach(self, state: State) -> Reach | None:
        """Return how far a score looks back and ahead. None means the whole span, which rules out streams."""
        return None

    def independent_copy(self) -> "Method[State]":
        """Return a method that can be fitted on other rows without disturbing this one."""
        return self

    def stored(self, state: State, train: Rows) -> Arrays:
        """Return the state as named arrays, for a saved detector. `restored` does the reverse."""
        return flatten(state, "state")

    def restored(self, arrays: Arrays) -> State:
        """Return the state that `stored` gave those arrays for."""
        return rebuild(self.state_type, arrays, "state")

    @cached_property
    def encoder(self) -> "Encoder | None":
        """The encoder of this detector's backbone, or None if it has none. Its weights are found on first use."""
        backbone = self.recipe.spec.backbone
        if not backbone:
            return None
        from tab_ncl.backbones.encoder import Encoder
        from tab_ncl.backbones.locating import locate

        return Encoder(backbone, *locate(backbone, self.settings, self.recipe.device, self.recipe.precision))

    def provenance(self) -> dict[str, str]:
        """Return what the scores depend on besides the settings and the seed."""
        encoder = self.encoder
        if not encoder:
            return {}
        return {
            "weights": encoder.weights.digest,
            "precision": encoder.source.precision,
            "device": encoder.source.device,
        }

    def score_pass(self, states: Sequence[State], rows: Rows, channels: range) -> list[tuple[np.ndarray, float]]:
        """Score the rows for several fitted methods that share this one's `pass_key`, in one pass of the backbone.

        Args:
            states: What each of those methods learnt.
            rows: The rows to score.
            channels: The channels to score, if the method `averages_channels`.

        Returns:
            For each state, what those channels add to its scores (T,), and the seconds that were spent on it alone.
        """
        return [(self.score(state, rows, False).total, 0.0) for state in states]
