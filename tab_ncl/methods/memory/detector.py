"""How the memory detector joins its two terms, and then its channels."""

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.terms import Term, TermDetector, Terms
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.methods.memory.relations import Relations
from tab_ncl.methods.memory.windows import WindowMemory


class Memory(TermDetector):
    fewest_training_rows = 4
    remembers_windows = True

    @property
    def given(self) -> Parameters:
        return self.parameters_as(Parameters)

    def choose_terms(self) -> Terms:
        terms: dict[str, Term] = {"windows": WindowMemory(self.given, self.backbone_encoder)}
        if self.channel_count > 1 and self.given.relations:
            terms["relations"] = Relations(self.given)
        return Terms(terms)

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        evidence, total, linear = self.terms.evidence(block), np.zeros(len(block)), self.given.linear_up_to
        for channel, by_term in enumerate(zip(*evidence.values(), strict=True)):
            scores = np.max(by_term, 0)
            if explanation:
                explanation.by_channel[:, channel] = scores
                for name, own in zip(evidence, by_term, strict=True):
                    explanation.by_term[name] = np.maximum(explanation.by_term.get(name, own), own)
            if block.channels == 1:
                return scores
            # Logarithmic, so that no channel drowns the rest; then cubed, so that quiet ones do not hide a loud one.
            total += np.logaddexp(0, linear * np.arcsinh(scores / linear)) ** 3
        return np.cbrt(total)

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return WindowMemory(self.given, self.backbone_encoder).workload(training_points, scored_points)
