"""The contract of a term."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from tab_ncl.terms.block import Block, Reach

State = TypeVar("State")


class Term(ABC, Generic[State]):
    """One kind of evidence. What it learns is a dataclass that `terms.state` can store."""

    state_type: type

    @abstractmethod
    def fit(self, train: Block) -> State:
        """Learn from the training part."""

    @abstractmethod
    def score(self, state: State, block: Block) -> Iterator[np.ndarray]:
        """Scores (T,) for each channel in turn, or once if the evidence belongs to all channels together."""

    @abstractmethod
    def reach(self, state: State) -> Reach | None:
        """How far a score looks back and ahead. None if it needs the whole span."""


class OnChannels(Term[State]):
    """A term that sees only some of the channels."""

    def __init__(self, term: Term[State], columns: Sequence[int]) -> None:
        self.term, self.columns, self.state_type = term, columns, term.state_type

    def fit(self, train: Block) -> State:
        return self.term.fit(replace(train, columns=self.columns))

    def score(self, state: State, block: Block) -> Iterator[np.ndarray]:
        return self.term.score(state, replace(block, columns=self.columns))

    def reach(self, state: State) -> Reach | None:
        return self.term.reach(state)
