"""The ensemble with the training part as its only reference and scale, so that it can stream."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.terms import Term
from tab_ncl.methods.ensemble.formula import Formula, Shares, total_of
from tab_ncl.methods.ensemble.parameters import LIVE, Parameters

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder


class Live(Formula):
    """Against the training part alone, `amplitude` says what `memory` does, so it only takes over as that fades."""

    def __init__(self, given: Parameters, roles: np.ndarray, encoder: "Encoder | None") -> None:
        super().__init__(replace(given, **LIVE), roles, encoder)

    def terms_of_a_sensor(self, encoder: "Encoder | None") -> dict[str, Term]:
        terms = super().terms_of_a_sensor(encoder) | {"amplitude": self.cheap_amplitude()}
        if self.costly_share == 1:
            del terms["amplitude"]
        return terms

    def weights(self) -> dict[str, float]:
        weights = super().weights()
        if "amplitude" in weights:
            weights["amplitude"] *= 1 - self.costly_share
        return weights

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        shares = self.shares(self.evidence(block), block, explanation.by_channel if explanation else None)
        if explanation:
            explanation.by_term = shares
        return total_of(shares, len(block))

    def z(self, scores: np.ndarray) -> np.ndarray:
        return self.given.linear_up_to * np.arcsinh(scores / self.given.linear_up_to)

    def z_of_sum(self, parts: Shares, sensors: int = 1) -> Shares:
        return {name: part / sensors**self.given.live_pooling for name, part in parts.items()}

    def z_of_switches(self, total: np.ndarray) -> np.ndarray:
        return total
