"""The ways in which a window can be unlike the others."""

from collections.abc import Iterator, Sequence

import numpy as np

from tab_ncl.detectors.block import Block
from tab_ncl.methods.ensemble.distance import WindowDistance
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.signal.descriptors import amplitude, jaggedness, outline, rms, shape
from tab_ncl.signal.neighbours import Space
from tab_ncl.signal.periods import beat_of, cycle_of, period_of
from tab_ncl.signal.whitening import unit_whitening


def cycle_in(x: np.ndarray, given: Parameters) -> int:
    """The series' cycle, or 0. In a smooth series, part of a long cycle or the rhythm of the steps will do."""
    if (cycle := cycle_of(x)) or not given.seeks_cycles or jaggedness(x, 2) > max(given.waveform_jaggedness):
        return cycle
    return given.part_of_a_cycle if period_of(x)[0] > given.part_of_a_cycle else beat_of(x)


class Amplitude(WindowDistance):
    """In level, range and the size of its steps."""

    pools_references = True

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return amplitude(windows, keep_level)

    def space_of(self, descriptions: np.ndarray) -> Space:
        return descriptions.mean(0), unit_whitening(descriptions, self.given.amplitude_ridge, mixed_units=True)

    def distances(self, span: np.ndarray | None, training: np.ndarray | None) -> list[np.ndarray]:
        both = np.sort(np.hstack([each for each in (span, training) if each is not None]), 1)
        return [both[:, : self.given.closest_groups].mean(1)]


class Shape(WindowDistance):
    """In shape, whatever its size. Where nothing repeats, every shape is new, so the term stays silent."""

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return shape(windows, self.given.outline_points, self.given.flat)

    def lengths_for(self, x: np.ndarray) -> Sequence[int]:
        return sorted({*self.lengths, cycle}) if (cycle := cycle_in(x, self.given)) else []


class Cycle(Shape):
    """As one cycle at its true size. A kind of cycle that recurs in only a few stretches of the span still counts."""

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return outline(windows, self.given.outline_points)

    def distances(self, span: np.ndarray | None, training: np.ndarray | None) -> list[np.ndarray]:
        middle = [span[:, slice(*self.given.middle_groups)].mean(1)] if span is not None and span.shape[1] > 1 else []
        return super().distances(span, training) + middle


class Joint(WindowDistance):
    """In the amplitudes of all channels together."""

    def series(self, block: Block) -> Iterator[np.ndarray]:
        yield block.table(np.float32)

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        mean = windows.mean(2)
        steps = np.abs(np.diff(windows)).mean(2)
        return np.hstack([mean, rms(windows - mean[..., None]), windows.min(2), windows.max(2), steps])

    def space_of(self, descriptions: np.ndarray) -> Space:
        centre, widest = np.quantile(descriptions, 0.5, 0, method="lower"), self.given.widest_joint
        units = np.abs(descriptions - centre).mean(0) + descriptions.std(0, ddof=1) / 2 + self.given.smallest_joint_unit
        if len(units) <= widest:
            return centre, np.diag(1 / units)
        # A fixed random projection keeps distances.
        directions = np.random.RandomState(0).randn(len(units), widest) / widest**0.5
        return centre, directions / units[:, None]
