"""The two ways to put terms on one scale, so that they can be added."""

from abc import ABC, abstractmethod

import numpy as np

Shares = dict[str, np.ndarray]
"""For each term, what it adds to the score of each row (T,)."""

SMALLEST_SPREAD = 1e-6  # so that constant scores stay at zero
SWITCH_WEIGHT = 0.4
SMALLEST_SWITCH_SPREAD = 0.02  # so that quiet switches are not magnified
LINEAR_UP_TO = 3  # live, a z-score grows by its logarithm beyond this, so that no term drowns the rest
LIVE_POOLING = 0.75  # live, a sum over sensors is divided by their number to this power


def total_of(shares: Shares, rows: int) -> np.ndarray:
    return sum(shares.values(), np.zeros(rows))


class Scale(ABC):
    @abstractmethod
    def term(self, scores: np.ndarray) -> np.ndarray:
        """Return one term's scores (T,) on the common scale."""

    @abstractmethod
    def parts_of_sum(self, parts: Shares, sensors: int) -> Shares:
        """Scale the parts of a sum over that many sensors, so that they add up to the sum on the common scale."""

    @abstractmethod
    def switches(self, scores: np.ndarray) -> np.ndarray:
        """Return the switches' summed scores (T,) on the common scale, with their weight."""


class SpanScale(Scale):
    """Z-scores over the scored span."""

    def term(self, scores: np.ndarray) -> np.ndarray:
        return (scores - scores.mean()) / (scores.std() + SMALLEST_SPREAD)

    def parts_of_sum(self, parts: Shares, sensors: int) -> Shares:
        spread = total_of(parts, 1).std() + SMALLEST_SPREAD
        return {name: (part - part.mean()) / spread for name, part in parts.items()}

    def switches(self, scores: np.ndarray) -> np.ndarray:
        return SWITCH_WEIGHT * (scores - scores.mean()) / (scores.std() + SMALLEST_SWITCH_SPREAD)


class LiveScale(Scale):
    """Live terms are z-scores of the training part already, so this only tames and pools them."""

    def term(self, scores: np.ndarray) -> np.ndarray:
        return LINEAR_UP_TO * np.arcsinh(scores / LINEAR_UP_TO)

    def parts_of_sum(self, parts: Shares, sensors: int) -> Shares:
        return {name: part / sensors**LIVE_POOLING for name, part in parts.items()}

    def switches(self, scores: np.ndarray) -> np.ndarray:
        return scores
