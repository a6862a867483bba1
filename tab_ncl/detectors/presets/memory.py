"""`Memory` and `X+NCL-Memory`. See docs/memory.md."""

import numpy as np

from tab_ncl.detectors.presets.base import Evidence, Preset
from tab_ncl.detectors.runnable import Workload
from tab_ncl.detectors.scorer import Explanation
from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block
from tab_ncl.terms.channel_relations import ChannelRelations
from tab_ncl.terms.window_memory import WindowMemory

_LINEAR_UP_TO = 3


class Memory(Preset):
    fewest_training_rows = 4
    remembers_windows = True

    def choose_terms(self, channels: int) -> dict[str, Term]:
        terms: dict[str, Term] = {"windows": WindowMemory(self.settings, self.backbone_encoder)}
        if channels > 1 and self.settings["relations"]:
            terms["relations"] = ChannelRelations(causal=self.settings["scaling"] == "fit")
        return terms

    def join(self, evidence: Evidence, block: Block, explanation: Explanation | None) -> np.ndarray:
        total = np.zeros(len(block))
        for channel, by_term in enumerate(zip(*evidence.values(), strict=True)):
            scores = np.max(by_term, 0)
            if explanation:
                explanation.by_channel[:, channel] = scores
                for name, own in zip(evidence, by_term, strict=True):
                    explanation.by_term[name] = np.maximum(explanation.by_term.get(name, own), own)
            if block.channels == 1:
                return scores
            # Logarithmic, so that no channel drowns the rest; then cubed, so that quiet ones do not hide a loud one.
            total += np.logaddexp(0, _LINEAR_UP_TO * np.arcsinh(scores / _LINEAR_UP_TO)) ** 3
        return np.cbrt(total)

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        if not self.spec.backbone:
            return []
        loads = WindowMemory(self.settings, self.encoder).workload(training_points, scored_points)
        return [Workload(length, windows, pooled=True) for length, windows in loads]
