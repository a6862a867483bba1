"""The ensemble over a whole span, which is a second reference for each term of a sensor that can take one."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.methods.ensemble.additions import beyond_training, bursts, lasting_faults, remoteness
from tab_ncl.methods.ensemble.dynamics import broken_dynamics
from tab_ncl.methods.ensemble.formula import Evidence, Formula
from tab_ncl.methods.ensemble.term import SpanTerm
from tab_ncl.methods.memory import parameters as memory
from tab_ncl.signal.scaling import ramp


class Span(Formula):
    """score = the formula's score + dynamics + bursts + lasting + remoteness"""

    @property
    def costly_share(self) -> float:
        return ramp(len(self.sensors), self.given.too_many_sensors, self.given.many_sensors)

    @property
    def memory_parameters(self) -> memory.Parameters:
        return memory.Parameters(strides_in_a_window=self.given.overlap)

    def fit(self, train: Block) -> Self:
        self.train = train
        self.over_span = {name: term for name, term in self.of_a_sensor.items() if isinstance(term, SpanTerm)}
        self.by_name = {name: term for name, term in self.by_name.items() if name not in self.over_span}
        self.columns = {**self.columns, "sensors": self.sensors.tolist()}
        return super().fit(train)

    def evidence(self, block: Block) -> Evidence:
        return super().evidence(block) | {
            name: term.over_span(self.seen_by(name, self.train), self.seen_by(name, block))
            for name, term in self.over_span.items()
        }

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        given, evidence, by_channel = self.given, self.evidence(block), explanation.by_channel if explanation else None
        train, span = self.seen_by("sensors", self.train), self.seen_by("sensors", block)
        distances = beyond_training(train, span, given)
        if "memory" in evidence:
            evidence["memory"] = _noting_highest(evidence["memory"], distances, self.costly_share)
        shares = self.shares(evidence, by_channel)
        scores = sum(shares.values(), np.zeros(len(block)))
        unit = max(scores.std(), 1)  # the additions are weighted as for a z-score
        for name, addition in self._additions(train, span, by_channel):
            shares[name] = unit * getattr(given, name) * addition
            scores += shares[name]
        if self._wanted("remoteness"):
            shares["remoteness"] = given.remoteness * remoteness(scores, distances, given)
            scores += shares["remoteness"]
        if explanation:
            explanation.by_term = shares
        return scores

    def _wanted(self, name: str) -> bool:
        return name != self.given.without and getattr(self.given, name) > 0

    def _additions(self, train: Block, span: Block, by_channel: np.ndarray | None) -> Iterator[tuple[str, np.ndarray]]:
        if self.costly_share and self._wanted("dynamics"):
            highest = np.zeros(len(span))
            for channel, x in zip(self.sensors, span.each_channel(), strict=True):
                own = self.costly_share * broken_dynamics(x, self.given)
                highest = np.maximum(highest, own)
                if by_channel is not None:
                    by_channel[:, channel] += self.given.dynamics * own
            yield "dynamics", highest
        if span.channels == 1 and self._wanted("bursts"):
            yield "bursts", bursts(span.channel(0), self.given)
        if span.channels > 2 and self._wanted("lasting"):
            yield "lasting", lasting_faults(train, span, self.given)

    def z(self, scores: np.ndarray) -> np.ndarray:
        return (scores - scores.mean()) / _spread(scores)

    def z_of_sum(self, parts: dict[str, np.ndarray], sensors: int = 1) -> dict[str, np.ndarray]:
        spread = _spread(sum(parts.values(), np.zeros(1)))
        return {name: (part - part.mean()) / spread for name, part in parts.items()}

    def z_of_switches(self, total: np.ndarray) -> np.ndarray:
        return self.given.switches * (total - total.mean()) / (total.std() + self.given.smallest_switch_spread)

    def reach(self) -> None:
        return None


def _spread(scores: np.ndarray) -> float:
    return scores.std() + 1e-6  # constant scores stay at zero


def _noting_highest(each_channel: Iterator[np.ndarray], highest: np.ndarray, weight: float) -> Iterator[np.ndarray]:
    """The same scores. `highest` is raised as they pass, so that no more than one channel is held."""
    for scores in each_channel:
        np.maximum(highest, weight * scores, out=highest)
        yield scores
