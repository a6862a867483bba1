"""The ensemble as a detector: which formula scores which input, and what is stored."""

from dataclasses import replace

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.calibration import DEFAULT_RATE, threshold_for
from tab_ncl.detectors.state import Arrays
from tab_ncl.detectors.terms import TermDetector
from tab_ncl.methods.ensemble.additions import beyond_training, remoteness
from tab_ncl.methods.ensemble.formula import BACKBONE_MEMORY, Formula, Live
from tab_ncl.methods.ensemble.parameters import SAVED_IN_FORMAT_2, Parameters
from tab_ncl.methods.ensemble.roles import roles_of
from tab_ncl.methods.ensemble.span import Span
from tab_ncl.methods.memory.windows import WindowMemory


class Ensemble(TermDetector):
    fewest_training_rows = 4
    remembers_windows = True
    terms: Formula

    @property
    def given(self) -> Parameters:
        given = self.parameters_as(Parameters)
        return given if "edition" in self.state else replace(given, **SAVED_IN_FORMAT_2)

    def _fit(self, train: np.ndarray) -> Arrays:
        self.state["edition"] = np.array(self.spec.version)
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
            return self._few_rows(Live(self.given, roles, self.backbone_encoder), span.train, block, explanation)
        if (roles != span.roles).any():  # a channel that stood still in training has turned out to be a sensor
            span = Span(self.given, roles, self.backbone_encoder).fit(span.train)
        return span.join(block, explanation)

    def _few_rows(self, live: Live, train: Block, block: Block, explanation: Explanation | None) -> np.ndarray:
        """Live scores, moved to the scale of a span's so that the threshold holds for them."""
        scores = live.fit(train).join(block, explanation)
        held_out = self.__sklearn_clone__().set_params(live=True)._held_out_scores(train.values)
        samples = [live.join(train, None), held_out]
        own = np.concatenate(samples)
        factor = self.decision_scores_.std() / (own.std() + 0.1)
        limit = max(threshold_for(each, DEFAULT_RATE) for each in samples if len(each)) - own.mean()
        if "edition" in self.state and limit > 0 and self.threshold_ > 0:
            factor = min(factor, self.threshold_ / limit)  # what is usual live must stay under the threshold
        scores, given = factor * (scores - own.mean()), self.given
        sensors = live.sensors.tolist()
        distances = beyond_training(replace(train, columns=sensors), replace(block, columns=sensors), given)
        remote = given.remoteness * (given.without != "remoteness") * remoteness(scores, distances, given)
        if explanation:
            by_term = explanation.by_term
            shares = {name: factor * (x - own.mean() / len(by_term)) for name, x in by_term.items()}
            explanation.by_term = shares | {"remoteness": remote}
        return scores + remote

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
