"""`Ensemble` and `X+NCL-Ensemble`. See docs/ensemble.md."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from tab_ncl.detectors.inputs import fingerprint
from tab_ncl.detectors.presets.base import Evidence, Preset
from tab_ncl.detectors.presets.catalog import MEMORY_SETTINGS
from tab_ncl.detectors.runnable import Workload
from tab_ncl.detectors.scorer import Explanation, State
from tab_ncl.terms.base import OnChannels, Term
from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.channel_relations import ChannelRelations
from tab_ncl.terms.dense_spikes import DenseSpikes
from tab_ncl.terms.joint_windows import JointWindows
from tab_ncl.terms.point_residual import PointResidual
from tab_ncl.terms.switches import Switches
from tab_ncl.terms.window_amplitude import WindowAmplitude
from tab_ncl.terms.window_memory import WindowMemory
from tab_ncl.terms.window_shape import CycleShape, WindowShape

_OF_A_SENSOR = {
    "memory": 1.0,
    "backbone": 0.5,
    "amplitude": 0.5,
    "shape": 0.8,
    "cycle": 0.8,
    "points": 3.0,
    "spikes": 6.0,
}
_LEADING_CHANNEL, _SWITCHES = 0.3, 0.4
_JOINT, _RELATIONS, _CLEAR_MISFIT = 0.7, 0.6, 3
_LENGTHS, _FEW_LENGTHS, _JOINT_LENGTHS = (8, 16, 32, 64, 128, 256, 512), (16, 64, 256), (16, 64)
_MANY_SENSORS = 8
_SHORTEST_SPAN = 256
_MEMORY = {name: setting.default for name, setting in MEMORY_SETTINGS.items()}
_BACKBONE_MEMORY = _MEMORY | {"shortest_window": _MEMORY["longest_window"]}
SENSOR, SWITCH, BUSY_SWITCH = range(3)


def roles_of(train: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Sensors take over two values. A busy switch has a rhythm, so it can be predicted from the sensors."""
    roles, moves = [], []
    for own, scored in zip(train.T, values.T, strict=True):
        low, high = min(own.min(), scored.min()), max(own.max(), scored.max())
        busy = 0.15 < (own == high).mean() < 0.85 and np.count_nonzero(np.diff(own)) >= 6
        between = any(((x > low) & (x < high)).any() for x in (own, scored))
        roles.append(SENSOR if between else BUSY_SWITCH if busy else SWITCH)
        moves.append(high > low)
    return np.array(roles) if SENSOR in roles else np.where(np.array(moves) | (not any(moves)), SENSOR, SWITCH)


@dataclass(frozen=True)
class _Scale:
    """Over the span, scores are z-scored. Live, they are already in the training part's units, and only compressed."""

    live: bool

    def of(self, scores: np.ndarray) -> np.ndarray:
        return 3 * np.arcsinh(scores / 3) if self.live else (scores - scores.mean()) * self.factor(scores)

    def factor(self, scores: np.ndarray) -> float:
        return 1.0 if self.live else 1 / (scores.std() + 1e-6)


class Ensemble(Preset):
    fewest_training_rows = 4
    remembers_windows = True

    def _fit(self, train: np.ndarray) -> State:
        if self.settings["live"]:
            self.state["roles"] = roles_of(train, train)
            return super()._fit(train)
        self.require_rows(train)
        # Which channels are sensors depends on the span too, so the terms are fitted once that is known.
        return {"train": train, "fingerprint": fingerprint(train)}

    def _score_block(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        if "roles" in self.state:
            return super()._score_block(block, explanation)
        train, fitted = self.state["train"], copy(self)
        # A few rows are no reference for themselves, and cannot set a scale.
        fitted.settings = self.settings | {"live": len(block) < min(_SHORTEST_SPAN, len(train))}
        fitted.state = self.state | {"roles": roles_of(train, block.values)}
        fitted.fit_terms(train)
        scores = fitted._score_block(replace(block, first_wanted=0), explanation)
        if not fitted.settings["live"]:
            return scores
        own = np.append(fitted._score_block(Block(train, self.standardiser, 0), None), fitted._held_out_scores(train))
        factor = self.decision_scores_.std() / (own.std() + 0.1)
        if explanation:
            explanation.by_term = {
                name: factor * (x - own.mean() / len(explanation.by_term)) for name, x in explanation.by_term.items()
            }
        return factor * (scores - own.mean())

    def _reach(self) -> Reach | None:
        return super()._reach() if self.settings["live"] else None

    def _held_out_scores(self, train: np.ndarray) -> np.ndarray:
        # Over a span, scores are scaled afresh in each call, so a held-out part would say nothing more.
        return super()._held_out_scores(train) if self.settings["live"] else np.empty(0)

    def choose_terms(self, channels: int) -> dict[str, Term]:
        if "roles" not in self.state:
            return {}
        live, size, roles = self.settings["live"], self.settings["reference"], self.state["roles"]
        sensors, switches, related = (
            np.flatnonzero(each).tolist() for each in (roles == SENSOR, roles != SENSOR, roles != SWITCH)
        )
        terms: dict[str, Term] = {"points": PointResidual(live)}
        if len(sensors) > _MANY_SENSORS:
            terms["amplitude"] = WindowAmplitude(_FEW_LENGTHS, size // 4, live)
        else:
            terms |= {"memory": WindowMemory(_MEMORY, smooth=True), "shape": WindowShape(_LENGTHS[3:], size, live)}
            terms |= {"cycle": CycleShape((), size, live), "spikes": DenseSpikes(live)}
            terms |= {} if live else {"amplitude": WindowAmplitude(_LENGTHS, size, live)}
            terms |= (
                {"backbone": WindowMemory(_BACKBONE_MEMORY, self.encoder, smooth=True)} if self.spec.backbone else {}
            )
        terms = {name: OnChannels(term, sensors) for name, term in terms.items()}
        if len(sensors) > 1 and len(related) > 2:
            terms["relations"] = OnChannels(ChannelRelations(), related)
            terms |= {
                f"joint {length}": OnChannels(JointWindows((length,), size // 2, True), related)
                for length in _JOINT_LENGTHS
            }
        if switches:
            terms["switches"] = OnChannels(Switches(), switches)
        return {name: term for name, term in terms.items() if name.split()[0] != self.settings["without"]}

    def join(self, evidence: Evidence, block: Block, explanation: Explanation | None) -> np.ndarray:
        scale, roles = _Scale(self.settings["live"]), self.state["roles"]
        by_channel = explanation.by_channel if explanation else None
        shares = self._of_sensors(evidence, np.flatnonzero(roles == SENSOR), scale, by_channel)
        # Two channels say little about each other, and many say much.
        related = np.flatnonzero(roles != SWITCH)
        weight = 1 - 2 / len(related)
        if "relations" in evidence:
            misfits = [scale.of(misfit).astype(np.float32) for misfit in evidence["relations"]]
            mean, highest = _pooled(misfits, related, by_channel, _RELATIONS * weight)
            shares["relations"] = _RELATIONS * weight * (scale.of(mean) + scale.of(highest))
            # A busy switch has no windows of its own, so only a clear misfit shows that it is out of step.
            if len(busy := np.flatnonzero(roles[related] == BUSY_SWITCH)):
                clear = (np.maximum(misfits[index] - _CLEAR_MISFIT, 0) for index in busy)
                shares["relations"] += _pooled(clear, related[busy], by_channel, 1)[1]
        for name in (name for name in evidence if name.startswith("joint")):
            shares["joint"] = shares.get("joint", 0) + _JOINT * weight * scale.of(next(evidence[name]))
        if "switches" in evidence:
            switches = np.flatnonzero(roles != SENSOR)
            total = _pooled(evidence["switches"], switches, by_channel, 1)[0] * len(switches)
            shares["switches"] = total if scale.live else _SWITCHES * (total - total.mean()) / (total.std() + 0.02)
        if explanation:
            explanation.by_term = shares
        return sum(shares.values(), np.zeros(len(block)))

    def _of_sensors(
        self, evidence: Evidence, sensors: np.ndarray, scale: _Scale, by_channel: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """Each term's share of the mean over sensors, and a bonus for the highest sensor."""
        weights = {name: weight for name, weight in _OF_A_SENSOR.items() if name in evidence}
        if "backbone" in weights and "memory" in weights:
            weights["memory"] -= weights["backbone"]
        shares: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
        highest = np.full(1, -np.inf)
        for channel in sensors:
            own = {name: next(evidence[name]) for name in weights}
            own = {
                name: weights[name] * (scale.of(x) if name in ("memory", "backbone") else x) for name, x in own.items()
            }
            total = sum(own.values(), np.zeros(1))
            factor = scale.factor(total)
            for name, scores in own.items():
                shares[name] = shares[name] + factor * (scores if scale.live else scores - scores.mean())
            total = total if scale.live else scale.of(total)
            highest = np.maximum(highest, total)
            if by_channel is not None:
                by_channel[:, channel] = total
        factor = len(sensors) ** -0.75 if scale.live else scale.factor(sum(shares.values(), np.zeros(1)))
        leading = {"leading channel": _LEADING_CHANNEL * scale.of(highest)} if len(sensors) > 1 else {}
        return {name: factor * scores for name, scores in shares.items()} | leading

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        loads = WindowMemory(_BACKBONE_MEMORY, self.encoder).workload(training_points, scored_points)
        return [Workload(length, windows, pooled=True) for length, windows in loads]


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
