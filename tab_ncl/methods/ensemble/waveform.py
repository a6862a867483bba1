"""What only suits a waveform: a smooth series of many cycles, such as a heartbeat or a gait."""

from collections.abc import Iterator

import numpy as np

from tab_ncl.detectors.block import Block
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.windows import Amplitude, cycle_in
from tab_ncl.signal.descriptors import jaggedness, roughness
from tab_ncl.signal.scaling import ramp
from tab_ncl.signal.smoothing import running_median


def waviness(x: np.ndarray, given: Parameters) -> float:
    """From 0 to 1: how clearly the series is a waveform."""
    weight = ramp(jaggedness(x, 2), *given.waveform_jaggedness)
    return weight if weight and cycle_in(x, given) else 0


def surroundings(x: np.ndarray, scores: np.ndarray, given: Parameters) -> np.ndarray:
    """The usual score of the nearby cycles. A noisy or drifting stretch raises it, and one wrong cycle does not.

    It is capped, since a fault of many cycles raises it too.
    """
    usual = running_median(scores, given.nearby_cycles * max(cycle_in(x, given), given.texture_length))
    middle = np.median(scores)
    return np.minimum(usual, middle + given.highest_surroundings * np.median(np.abs(scores - middle)))


class Texture(Amplitude):
    """In how rough a window is at each resolution. Ratios count, so a stretch that is too smooth stands out too."""

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return np.log(roughness(windows) + self.given.finest_texture)

    def lengths_for(self, x: np.ndarray) -> list[int]:
        return sorted({*self.lengths, cycle_in(x, self.given)})

    def over_span(self, train: Block, span: Block) -> Iterator[np.ndarray]:
        for normal, x in zip(train.each_channel(), span.each_channel(), strict=True):
            if weight := waviness(x, self.given):
                step = np.abs(np.diff(x)).mean()
                yield weight * self.highest_over_span(normal / step, x / step, self.lengths_for(x), span.train_start)
            else:
                yield np.zeros(len(x))
