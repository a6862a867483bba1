"""What the benchmark runner asks of a detector, so that it need not know the detector's class."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tab_ncl.terms.block import Block

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder


class Workload(NamedTuple):
    """Windows of one channel that a backbone will see, at most."""

    length: int
    windows: int
    pooled: bool = False


class Runnable:
    """The defaults suit a detector with no backbone."""

    @property
    def backbone_encoder(self) -> "Encoder | None":
        return None

    @property
    def pass_key(self) -> Hashable:
        """Fitted detectors with equal keys can be scored in one pass."""
        return id(self)

    @property
    def averages_channels(self) -> bool:
        """Whether the score is a mean over channels that can be scored apart."""
        return False

    @property
    def trainable_parameters(self) -> int | None:
        """How many weights the last fit trained by gradient descent."""
        return None

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return []

    def score_pass(self, sharing: Sequence[Any], block: Block, channels: range) -> list[tuple[np.ndarray, float]]:
        """For each detector that shares this one's key: what `channels` add to its scores, and its own seconds."""
        return [(detector.decision_function(block.values), 0.0) for detector in sharing]
