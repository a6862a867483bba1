"""An input that is too short to be a reference for itself."""

import numpy as np

from tab_ncl.detectors.block import Block, Explanation
from tab_ncl.detectors.calibration import DEFAULT_RATE, threshold_for
from tab_ncl.methods.ensemble.live import Live
from tab_ncl.methods.ensemble.remoteness import beyond_training, remoteness

_SMALLEST_SPREAD = 0.1  # live scores that hardly vary are not magnified


class FewRows:
    """Live scores, moved to the scale of a span's so that its threshold holds for them."""

    def __init__(self, live: Live, train: Block, held_out: np.ndarray, spread: float, threshold: float) -> None:
        """`held_out` are live scores of normal rows. `spread` and `threshold` are those of a span's scores."""
        self.live, self.train = live.fit(train), train
        samples = [live.join(train, None), held_out]
        normal = np.concatenate(samples)
        self.centre, self.factor = normal.mean(), spread / (normal.std() + _SMALLEST_SPREAD)
        limit = max(threshold_for(each, DEFAULT_RATE) for each in samples if len(each)) - self.centre
        if live.given.caps_few_rows and limit > 0 and threshold > 0:
            self.factor = min(self.factor, threshold / limit)

    def join(self, block: Block, explanation: Explanation | None) -> np.ndarray:
        live = self.live
        scores = self.factor * (live.join(block, explanation) - self.centre)
        distances = beyond_training(live.seen_by("sensors", self.train), live.seen_by("sensors", block), live.given)
        remote = remoteness(scores, distances, live.given)
        if explanation:
            by_term = explanation.by_term
            shares = {name: self.factor * (x - self.centre / len(by_term)) for name, x in by_term.items()}
            explanation.by_term = shares | {"remoteness": remote}
        return scores + remote
