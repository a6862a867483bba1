"""The ensemble's terms, and how they are joined. With z for a z-score, and each name's weight from `Parameters`:

    sensor = z(memory) + amplitude + shape + cycle + points + spikes
    score = z(mean of z(sensor)) + z(highest z(sensor)) + z(joint) + z(relations) + z(switches)

`live.py` leaves the terms in the units of the training part. `span.py` takes each z over the span, and adds more.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.terms import Term, Terms
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.points import Points
from tab_ncl.methods.ensemble.roles import BUSY_SWITCH, SENSOR, SWITCH
from tab_ncl.methods.ensemble.spikes import Spikes
from tab_ncl.methods.ensemble.switches import Switches
from tab_ncl.methods.ensemble.windows import Amplitude, Cycle, Joint, Shape
from tab_ncl.methods.memory import parameters as memory
from tab_ncl.methods.memory.relations import Relations
from tab_ncl.methods.memory.windows import WindowMemory
from tab_ncl.signal.scaling import ramp

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

Evidence = dict[str, Iterator[np.ndarray]]
Shares = dict[str, np.ndarray]
_CHEAP_TERMS = {"amplitude", "points"}
BACKBONE_MEMORY = memory.Parameters(shortest_window=memory.Parameters().longest_window)


def total_of(shares: Shares, rows: int = 1) -> np.ndarray:
    return sum(shares.values(), np.zeros(rows))


class Formula(Terms, ABC):
    def __init__(self, given: Parameters, roles: np.ndarray, encoder: "Encoder | None") -> None:
        self.given, self.roles = given, roles
        self.sensors, self.switches, self.related = map(
            np.flatnonzero, (roles == SENSOR, roles != SENSOR, roles != SWITCH)
        )
        self.of_a_sensor = self._chosen(self.terms_of_a_sensor(encoder))
        across: dict[str, Term] = {}
        if len(self.sensors) > 1 and len(self.related) > 2:
            across["relations"] = Relations(memory.Parameters())
            across |= {f"joint {n}": Joint(given, (n,), given.reference // 2) for n in given.joint_lengths}
        if len(self.switches):
            across["switches"] = Switches(given)
        columns = dict.fromkeys(self.of_a_sensor, self.sensors) | dict.fromkeys(across, self.related)
        columns |= {"switches": self.switches, "sensors": self.sensors}
        super().__init__(self.of_a_sensor | self._chosen(across), {name: x.tolist() for name, x in columns.items()})

    def terms_of_a_sensor(self, encoder: "Encoder | None") -> dict[str, Term]:
        given, size = self.given, self.given.reference
        if not self.costly_share:
            return {"amplitude": self.cheap_amplitude(), "points": Points(given)}
        return {
            "memory": WindowMemory(self.memory_parameters, smooth=True),
            **({"backbone": WindowMemory(BACKBONE_MEMORY, encoder, smooth=True)} if encoder else {}),
            "amplitude": Amplitude(given, given.amplitude_lengths, int(size * given.amplitude_share)),
            "shape": Shape(given, given.shape_lengths, size),
            "cycle": Cycle(given, (), size),
            "points": Points(given),
            "spikes": Spikes(given),
        }

    def cheap_amplitude(self) -> Term:
        return Amplitude(self.given, self.given.few_amplitude_lengths, self.given.reference // 4)

    @property
    def memory_parameters(self) -> memory.Parameters:
        return memory.Parameters()

    @property
    def costly_share(self) -> float:
        """From 0 to 1: how much of their weight the terms keep that many sensors cannot afford."""
        return ramp(len(self.sensors), self.given.too_many_sensors, self.given.many_sensors)

    def _chosen(self, terms: dict[str, Term]) -> dict[str, Term]:
        return {name: term for name, term in terms.items() if name.split()[0] != self.given.without}

    @abstractmethod
    def z(self, scores: np.ndarray) -> np.ndarray:
        """One term's scores on the common scale."""

    def z_of_memory(self, scores: np.ndarray) -> np.ndarray:
        return self.z(scores)

    @abstractmethod
    def z_of_sum(self, parts: Shares, sensors: int = 1) -> Shares:
        """The parts of a sum over that many sensors, scaled so that they add up to its z-score."""

    @abstractmethod
    def z_of_switches(self, total: np.ndarray) -> np.ndarray:
        """The switches' scores on the common scale, and weighted."""

    @abstractmethod
    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        """The scores (T,)."""

    def shares(self, evidence: Evidence, block: Block, by_channel: np.ndarray | None) -> Shares:
        """What each term adds to the score."""
        given = self.given
        shares = self._of_sensors(evidence, block, by_channel)
        across = 1 - 2 / len(self.related)  # two channels say little about each other, and many say much
        if "relations" in evidence:
            shares["relations"] = self._of_relations(evidence["relations"], given.relations * across, by_channel)
        for name in (name for name in evidence if name.startswith("joint")):
            shares["joint"] = shares.get("joint", 0) + given.joint * across * self.z(next(evidence[name]))
        if "switches" in evidence:
            mean = _pooled(evidence["switches"], self.switches, by_channel, 1)[0]
            shares["switches"] = self.z_of_switches(mean * len(self.switches))
        return shares

    def weights(self) -> dict[str, float]:
        """Of a sensor's terms."""
        weights = {name: self.given.weight(name) for name in self.of_a_sensor}
        if "backbone" in weights and "memory" in weights:
            weights["memory"] -= weights["backbone"]
        return weights | {name: self.costly_share * weights[name] for name in weights.keys() - _CHEAP_TERMS}

    def of_sensor(self, own: Shares, x: np.ndarray) -> Shares:
        """The weighted terms of the sensor `x`, from its evidence."""
        own = own | {name: self.z_of_memory(own[name]) for name in ("memory", "backbone") if name in own}
        return {name: weight * own[name] for name, weight in self.weights().items()}

    def _of_sensors(self, evidence: Evidence, block: Block, by_channel: np.ndarray | None) -> Shares:
        """Each term's share of the mean over sensors, and a bonus for the highest sensor."""
        shares: Shares = defaultdict(lambda: np.zeros(1))
        highest = np.full(1, -np.inf)
        for channel, x in zip(self.sensors, self.seen_by("sensors", block).each_channel(), strict=True):
            own = self.z_of_sum(self.of_sensor({name: next(evidence[name]) for name in self.of_a_sensor}, x))
            for name, scores in own.items():
                shares[name] = shares[name] + scores
            total = total_of(own)
            highest = np.maximum(highest, total)
            if by_channel is not None:
                by_channel[:, channel] = total
        leading = {"leading channel": self.given.leading_channel * self.z(highest)} if len(self.sensors) > 1 else {}
        return self.z_of_sum(shares, len(self.sensors)) | leading

    def _of_relations(self, scores: Iterator[np.ndarray], weight: float, by_channel: np.ndarray | None) -> np.ndarray:
        misfits = [self.z(misfit).astype(np.float32) for misfit in scores]
        mean, highest = _pooled(misfits, self.related, by_channel, weight)
        share = weight * (self.z(mean) + self.z(highest))
        # A busy switch has no windows of its own, so only a clear misfit shows that it is out of step.
        if len(busy := np.flatnonzero(self.roles[self.related] == BUSY_SWITCH)):
            clear = (np.maximum(misfits[index] - self.given.clear_misfit, 0) for index in busy)
            share += _pooled(clear, self.related[busy], by_channel, 1)[1]
        return share


def _pooled(
    scores: Iterable[np.ndarray], channels: np.ndarray, by_channel: np.ndarray | None, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the highest over channels. Each channel's own scores are added to `by_channel`."""
    total, highest = np.zeros(1), np.full(1, -np.inf)
    for channel, own in zip(channels, scores, strict=True):
        total, highest = total + own, np.maximum(highest, own)
        if by_channel is not None:
            by_channel[:, channel] += weight * own
    return total / len(channels), highest
