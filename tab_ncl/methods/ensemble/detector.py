"""The ensemble as a detector: which formula scores which input, and what is stored."""

from dataclasses import replace

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.state import Arrays
from tab_ncl.detectors.terms import TermDetector
from tab_ncl.methods.ensemble.few_rows import FewRows
from tab_ncl.methods.ensemble.formula import BACKBONE_MEMORY, Formula
from tab_ncl.methods.ensemble.live import Live
from tab_ncl.methods.ensemble.parameters import SAVED_IN_FORMAT_2, Parameters
from tab_ncl.methods.ensemble.roles import roles_of
from tab_ncl.methods.ensemble.span import Span
from tab_ncl.methods.memory.windows import WindowMemory

_FADES_LIVE_FROM_EDITION = 3


class Ensemble(TermDetector):
    fewest_training_rows = 4
    remembers_windows = True
    terms: Formula
    _few_rows: FewRows | None = None

    @property
    def given(self) -> Parameters:
        given = self.parameters_as(Parameters)
        if "edition" not in self.state:
            return replace(given, **SAVED_IN_FORMAT_2)
        stored_no_fading_terms = given.live and self.state["edition"] < _FADES_LIVE_FROM_EDITION
        return replace(given, too_many_sensors=given.many_sensors + 1) if stored_no_fading_terms else given

    def _fit(self, train: np.ndarray) -> Arrays:
        self.state["edition"], self._few_rows = np.array(self.spec.version), None
        self.state["roles"] = roles_of(train, train, self.given)
        return super()._fit(train) | ({} if self.given.live else {"train": train})

    def choose_terms(self) -> Formula:
        return (Live if self.given.live else Span)(self.given, self.state["roles"], self.backbone_encoder)

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        if isinstance(span := self.terms, Live):
            return span.join(block, explanation)
        assert isinstance(span, Span)
        block, roles = replace(block, first_wanted=0), roles_of(span.train.values, block.values, self.given)
        if len(block) < min(self.given.shortest_span, len(span.train)):
            return self._for_few_rows(roles, span.train).join(block, explanation)
        if (roles != span.roles).any():  # a channel that stood still in training has turned out to be a sensor
            span = Span(self.given, roles, self.backbone_encoder).fit(span.train)
        return span.join(block, explanation)

    def _for_few_rows(self, roles: np.ndarray, train: Block) -> FewRows:
        if self._few_rows is None or (roles != self._few_rows.live.roles).any():
            live = Live(self.given, roles, self.backbone_encoder)
            held_out = self.__sklearn_clone__().set_params(live=True)._held_out_scores(train.values)
            self._few_rows = FewRows(live, train, held_out, self.decision_scores_.std(), self.threshold_)
        return self._few_rows

    def _held_out_scores(self, train: np.ndarray) -> np.ndarray:
        # Over a span, scores are scaled afresh in each call, so a held-out part would say nothing more.
        return super()._held_out_scores(train) if self.given.live else np.empty(0)

    def _stored(self) -> Arrays:
        # Scoring a span needs the whole training part anyway, and the terms follow from that.
        return super()._stored() if self.given.live else self.state

    def _restore(self, arrays: Arrays) -> None:
        if self.given.live:
            super()._restore(arrays)
        else:
            self.state = arrays | {"roles": roles_of(arrays["train"], arrays["train"], self.given)}
            self.terms = self.choose_terms().fit(Block(arrays["train"], self.standardiser, 0))

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return WindowMemory(BACKBONE_MEMORY, self.backbone_encoder).workload(training_points, scored_points)
