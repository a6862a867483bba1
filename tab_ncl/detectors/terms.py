"""Terms, each one kind of evidence, and the detectors that join some of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.block import Block, Explanation, Reach, widest
from tab_ncl.detectors.inputs import fingerprint, offset_of
from tab_ncl.detectors.state import Arrays, flatten, rebuild
from tab_ncl.errors import TabNclError

Learnt = TypeVar("Learnt")


class Term(ABC, Generic[Learnt]):
    """What it learns is a `state_type`, which `detectors.state` can store."""

    state_type: Any

    @abstractmethod
    def fit(self, train: Block) -> Learnt:
        """Learn from the training part."""

    @abstractmethod
    def score(self, state: Learnt, block: Block) -> Iterator[np.ndarray]:
        """Scores (T,) for each channel in turn, or once if the evidence belongs to all channels together."""

    @abstractmethod
    def reach(self, state: Learnt) -> Reach | None:
        """How far a score looks back and ahead. None if it needs the whole span."""


class Terms:
    """Terms by name, and what each has learnt. A term that is named in `columns` sees only those channels."""

    def __init__(self, terms: Mapping[str, Term], columns: Mapping[str, Sequence[int]] | None = None) -> None:
        self.by_name, self.columns = terms, columns or {}
        self.fitted: dict[str, Any] = {}

    def seen_by(self, name: str, block: Block) -> Block:
        return replace(block, columns=self.columns.get(name))

    def fit(self, train: Block) -> Self:
        self.fitted = {name: term.fit(self.seen_by(name, train)) for name, term in self.by_name.items()}
        return self

    def restore(self, arrays: Arrays) -> Self:
        self.fitted = {name: rebuild(term.state_type, arrays, f"terms/{name}") for name, term in self.by_name.items()}
        return self

    def evidence(self, block: Block) -> dict[str, Iterator[np.ndarray]]:
        """Each term's scores, channel by channel. They are computed as they are drawn, so that memory stays small."""
        return {name: term.score(self.fitted[name], self.seen_by(name, block)) for name, term in self.by_name.items()}

    def reach(self) -> Reach | None:
        return widest(term.reach(self.fitted[name]) for name, term in self.by_name.items())


class TermDetector(Detector):
    """It is fitted, stored and streamed by its terms. Subclasses write `choose_terms` and `join`."""

    fewest_training_rows = 1
    remembers_windows = False
    """Whether a term must know which scored rows are training rows, so as not to match them with themselves."""
    terms: Terms

    @abstractmethod
    def choose_terms(self) -> Terms:
        """From the settings and `self.state` alone, so that a loaded detector chooses the same."""

    @abstractmethod
    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        """One score (T,) from the terms' evidence."""

    def _fit(self, train: np.ndarray) -> Arrays:
        if len(train) < (fewest := self.fewest_training_rows):
            raise TabNclError(f"{self.spec.name} needs {fewest} training points or more, but got {len(train)}.")
        self.terms = self.choose_terms().fit(self.training_block)
        return self.recognition(train)

    def recognition(self, train: np.ndarray) -> Arrays:
        """What `placed` knows the training part by."""
        return {"fingerprint": fingerprint(train)} if self.remembers_windows else {}

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        explanation = None if by_channel is None else Explanation(by_channel)
        return self._score_block(Block(values, self.standardiser), explanation)

    def placed(self, block: Block) -> Block:
        if block.train_start is not None or not self.remembers_windows:
            return block
        return replace(block, train_start=offset_of(self.state["fingerprint"], fingerprint(block.values)))

    def _score_block(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        return self.join(self.placed(block), explanation)

    def _training_scores(self, train: np.ndarray) -> np.ndarray:
        return self.score_block(self.training_block)

    def score_pass(self, sharing: Sequence[Any], block: Block, channels: range) -> list[tuple[np.ndarray, float]]:
        return [(detector.score_block(block), 0.0) for detector in sharing]

    def score_reach(self) -> Reach | None:
        return self.terms.reach()

    def _stored(self) -> Arrays:
        return self.state | flatten(self.terms.fitted, "terms")

    def _restore(self, arrays: Arrays) -> None:
        self.state = {name: array for name, array in arrays.items() if not name.startswith("terms/")}
        self.terms = self.choose_terms().restore(arrays)
