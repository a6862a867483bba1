"""Fitting, storing and streaming any choice of terms."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tab_ncl.backbones.encoder import Encoder
from tab_ncl.backbones.locating import locate
from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.inputs import fingerprint, offset_of
from tab_ncl.detectors.scorer import Explanation, State
from tab_ncl.errors import TabNclError
from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach, widest
from tab_ncl.terms.state import flatten, rebuild

Evidence = dict[str, Iterator[np.ndarray]]
"""For each term, its scores channel by channel. They are computed as they are drawn, so that memory stays small."""


class Preset(Detector):
    """Subclasses write `choose_terms` and `join`."""

    fewest_training_rows = 1
    remembers_windows = False
    """Whether a term must know which scored rows are training rows, so as not to match them with themselves."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.terms: dict[str, Term] = {}
        self.fitted: dict[str, Any] = {}
        """Each term's state."""

    @abstractmethod
    def choose_terms(self, channels: int) -> dict[str, Term]:
        """The terms, by name."""

    @abstractmethod
    def join(self, evidence: Evidence, block: Block, explanation: Explanation | None) -> np.ndarray:
        """One score (T,) from the terms' scores."""

    @cached_property
    def encoder(self) -> Encoder:
        backbone = self.spec.backbone
        assert backbone is not None
        return Encoder(backbone, *locate(backbone, self.settings, self.device, self.precision))

    @property
    def backbone_encoder(self) -> Encoder | None:
        return self.encoder if self.spec.backbone else None

    def provenance(self) -> dict[str, str]:
        if not self.spec.backbone:
            return {}
        source = self.encoder.source
        return {"revision": self.encoder.revision, "precision": source.precision, "device": source.device}

    def _fit(self, train: np.ndarray) -> State:
        self.require_rows(train)
        self.fit_terms(train)
        return {"fingerprint": fingerprint(train)} if self.remembers_windows else {}

    def require_rows(self, train: np.ndarray) -> None:
        if len(train) < (fewest := self.fewest_training_rows):
            raise TabNclError(f"{self.spec.name} needs {fewest} training points or more, but got {len(train)}.")

    def fit_terms(self, train: np.ndarray) -> None:
        block = Block(train, self.standardiser, train_start=0, slots=self._slots)
        self.terms = self.choose_terms(block.channels)
        self.fitted = {name: term.fit(block) for name, term in self.terms.items()}

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        explanation = None if by_channel is None else Explanation(by_channel)
        return self._score_block(Block(values, self.standardiser), explanation)

    def _score_block(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        if block.train_start is None and self.remembers_windows:
            block = replace(block, train_start=offset_of(self.state["fingerprint"], fingerprint(block.values)))
        return self.join(self.evidence(block), block, explanation)

    def _training_scores(self, train: np.ndarray) -> np.ndarray:
        return self.score_block(Block(train, self.standardiser, train_start=0, slots=self._slots))

    def score_pass(self, sharing: Sequence[Any], block: Block, channels: range) -> list[tuple[np.ndarray, float]]:
        return [(detector.score_block(block), 0.0) for detector in sharing]

    def evidence(self, block: Block) -> Evidence:
        return {name: term.score(self.fitted[name], block) for name, term in self.terms.items()}

    def _reach(self) -> Reach | None:
        return widest(term.reach(self.fitted[name]) for name, term in self.terms.items())

    def _stored(self) -> State:
        return self.state | flatten(self.fitted, "terms")

    def restore_saved(self, state: State, channels: list[str] | None, notes: dict[str, Any]) -> None:
        super().restore_saved(
            {name: array for name, array in state.items() if not name.startswith("terms/")}, channels, notes
        )
        self.terms = self.choose_terms(len(state["mean"]))
        self.fitted = {name: rebuild(term.state_type, state, f"terms/{name}") for name, term in self.terms.items()}
