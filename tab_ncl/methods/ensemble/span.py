"""The ensemble over a whole span, which is a second reference for each term of a sensor that can take one."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import TYPE_CHECKING, Self

import numpy as np

from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.terms import Term
from tab_ncl.methods.ensemble.bursts import bursts
from tab_ncl.methods.ensemble.dynamics import broken_dynamics
from tab_ncl.methods.ensemble.formula import Evidence, Formula, Shares, total_of
from tab_ncl.methods.ensemble.lasting import between_flare_ups, distant_level, lasting_faults
from tab_ncl.methods.ensemble.remoteness import beyond_training, remoteness
from tab_ncl.methods.ensemble.term import SpanTerm
from tab_ncl.methods.ensemble.waveform import Texture, surroundings, waviness
from tab_ncl.methods.memory import parameters as memory

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

_OF_SINGLE_ROWS = ("points", "spikes")


class Span(Formula):
    """sensor = the formula's sensor + texture - surroundings
    score = the formula's score + dynamics + level + bursts + lasting + episodes + remoteness
    """

    @property
    def memory_parameters(self) -> memory.Parameters:
        return memory.Parameters(strides_in_a_window=self.given.overlap)

    def terms_of_a_sensor(self, encoder: "Encoder | None") -> dict[str, Term]:
        terms, given = super().terms_of_a_sensor(encoder), self.given
        if self.costly_share and given.texture:
            terms["texture"] = Texture(given, (given.texture_length,), int(given.reference * given.amplitude_share))
        return terms

    def fit(self, train: Block) -> Self:
        self.train = train
        self.over_span = {name: term for name, term in self.of_a_sensor.items() if isinstance(term, SpanTerm)}
        self.by_name = {name: term for name, term in self.by_name.items() if name not in self.over_span}
        return super().fit(train)

    def evidence(self, block: Block) -> Evidence:
        return super().evidence(block) | {
            name: term.over_span(self.seen_by(name, self.train), self.seen_by(name, block))
            for name, term in self.over_span.items()
        }

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        return self.join_evidence(self.evidence(block), block, explanation)

    def join_evidence(self, evidence: Evidence, block: Block, explanation: Explanation | None) -> np.ndarray:
        given, by_channel = self.given, explanation.by_channel if explanation else None
        train, span = self.seen_by("sensors", self.train), self.seen_by("sensors", block)
        distances = beyond_training(train, span, given)
        if "memory" in evidence:
            evidence["memory"] = _noting_highest(evidence["memory"], distances, self.costly_share)
        shares = self.shares(evidence, block, by_channel)
        scores = total_of(shares, len(block))
        unit = max(scores.std(), 1)  # the additions are weighted as for a z-score
        for name, addition in self._additions(train, span, scores / unit, by_channel):
            shares[name] = unit * given.weight(name) * addition
        shares["remoteness"] = remoteness(total_of(shares, len(block)), distances, given)
        if explanation:
            explanation.by_term = shares
        return total_of(shares, len(block))

    def of_sensor(self, own: Shares, x: np.ndarray) -> Shares:
        given = self.given
        own = super().of_sensor(own, x)
        if weight := self.costly_share and self.costly_share * given.weight("surroundings") * waviness(x, given):
            windows = total_of({name: own[name] for name in own if name not in _OF_SINGLE_ROWS}, len(x))
            own["surroundings"] = -weight * surroundings(x, windows, given)
        return own

    def _additions(
        self, train: Block, span: Block, others: np.ndarray, by_channel: np.ndarray | None
    ) -> Iterator[tuple[str, np.ndarray]]:
        given = self.given

        def by_sensor(name: str, scores: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            for channel, own in zip(self.sensors, scores, strict=True):
                if by_channel is not None:
                    by_channel[:, channel] += given.weight(name) * own
                yield own

        if self.costly_share and given.weight("dynamics"):
            each = (self.costly_share * broken_dynamics(x, given) for x in span.each_channel())
            yield "dynamics", reduce(np.maximum, by_sensor("dynamics", each))
        if given.weight("level"):
            each = ((1 - waviness(x, given)) * distant_level(x, given) for x in span.each_channel())
            yield "level", reduce(np.add, by_sensor("level", each)) / span.channels
        if len(self.roles) == 1 and given.weight("bursts") and (weight := 1 - waviness(span.channel(0), given)):
            yield "bursts", weight * bursts(span.channel(0), others, given)
        if span.channels > 2 and given.weight("lasting"):
            yield "lasting", lasting_faults(train, span, given)
        if span.channels > 2 and given.weight("episodes"):
            yield "episodes", between_flare_ups(others, given)

    def z(self, scores: np.ndarray) -> np.ndarray:
        return (scores - scores.mean()) / _spread(scores)

    def z_of_memory(self, scores: np.ndarray) -> np.ndarray:
        return np.maximum(self.z(scores), self.given.familiar)

    def z_of_sum(self, parts: Shares, sensors: int = 1) -> Shares:
        spread = _spread(total_of(parts))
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
