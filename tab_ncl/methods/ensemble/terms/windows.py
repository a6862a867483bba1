"""The ways in which one sensor's window can be unlike the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.terms.search import CLOSEST_GROUPS, WindowDistance
from tab_ncl.signal.descriptors import amplitude, outline, roughness, shape
from tab_ncl.signal.neighbours import Space
from tab_ncl.signal.periods import cycle_of
from tab_ncl.signal.smoothing import running_median
from tab_ncl.signal.whitening import unit_whitening

FEW_COLUMNS_SHARE = 0.25  # of a full reference; amplitudes and textures have few columns, so few windows cover them,
FEW_COLUMNS_RIDGE = 0.03  # and they can be whitened almost fully
OUTLINE_POINTS = 32  # that a shape is averaged down to
FLAT = 1e-3  # a smaller window has no shape
MIDDLE_GROUPS = slice(4, 10)  # of the span's sixteenths, by how well they match
TEXTURE_LENGTH = 64
FINEST_TEXTURE = 0.025  # of the mean step; anything finer is rounding


def whitened_space(descriptions: np.ndarray) -> Space:
    """Return the space in which descriptions (B, width) of a few columns, in different units, count alike."""
    return descriptions.mean(0), unit_whitening(descriptions, FEW_COLUMNS_RIDGE, mixed_units=True)


class Amplitude(WindowDistance):
    """For a window with an unusual level, range or size of steps. It is silent only on a constant sensor."""

    name = "amplitude"
    weight = 0.5
    pools_references = True
    all_lengths = (8, 32, 128, 512)
    few_lengths = (16, 64, 256)  # for each of many sensors

    def __init__(self, lengths: Sequence[int], reference: int) -> None:
        super().__init__(lengths, reference, FEW_COLUMNS_SHARE)

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return amplitude(windows, keep_level)

    def space_of(self, descriptions: np.ndarray) -> Space:
        return whitened_space(descriptions)

    def distances(self, to_span: np.ndarray | None, to_training: np.ndarray | None) -> list[np.ndarray]:
        closest = [matches[:CLOSEST_GROUPS] for matches in (to_span, to_training) if matches is not None]
        pooled = closest[0] if len(closest) == 1 else np.sort(np.vstack(closest), 0)
        return [pooled[:CLOSEST_GROUPS].mean(0)]


class Shape(WindowDistance):
    """For a window with an unusual shape, whatever its size. Without a cycle every shape is new, so it is silent."""

    name = "shape"
    weight = 0.8

    def __init__(self, reference: int, live: bool) -> None:
        # A training part alone is a poorer guide to the cycle than a span is, so live there are more lengths.
        super().__init__((64, 128, 256, 512) if live else (256,), reference)

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return shape(windows, OUTLINE_POINTS, FLAT)

    def span_lengths(self, sensor: Sensor) -> Sequence[int]:
        return self._with_cycle(sensor.cycle)

    def live_lengths(self, train: np.ndarray) -> Sequence[int]:
        return self._with_cycle(cycle_of(train))

    def _with_cycle(self, cycle: int) -> Sequence[int]:
        return sorted({*self.lengths, cycle}) if cycle else []


class Cycle(Shape):
    """For one wrong cycle, at its true size, even if it recurs in a few places. Without a cycle it is silent."""

    name = "cycle"

    def __init__(self, reference: int, live: bool) -> None:
        super().__init__(reference, live)
        self.lengths = ()
        self.weight = 0.8 if live else 1.2

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return outline(windows, OUTLINE_POINTS)

    def distances(self, to_span: np.ndarray | None, to_training: np.ndarray | None) -> list[np.ndarray]:
        distances = super().distances(to_span, to_training)
        if to_span is not None and len(to_span) > 1:
            distances.append(to_span[MIDDLE_GROUPS].mean(0))
        return distances


class Texture(Amplitude):
    """For a stretch of a waveform that is too rough or too smooth. On any other series it is silent."""

    name = "texture"
    weight = 1.0

    def __init__(self, reference: int) -> None:
        super().__init__((TEXTURE_LENGTH,), reference)

    def describe(self, windows: np.ndarray, keep_level: bool = True) -> np.ndarray:
        return np.log(roughness(windows) + FINEST_TEXTURE)  # ratios count, so too smooth stands out as too rough does

    def span_lengths(self, sensor: Sensor) -> Sequence[int]:
        return sorted({*self.lengths, sensor.cycle})

    def over_span(self, sensor: Sensor) -> np.ndarray:
        if not sensor.waviness:
            return np.zeros(len(sensor.x))
        mean_step = np.abs(np.diff(sensor.x)).mean()
        in_steps = replace(sensor, train=sensor.train / mean_step, x=sensor.x / mean_step)
        return sensor.waviness * super().over_span(in_steps)


class Surroundings:
    """Takes away what a noisy or drifting stretch of a waveform adds to all its cycles. Elsewhere it is silent."""

    name = "surroundings"
    weight = 0.75
    nearby_cycles = 10
    cap = 3  # median departures above the span's median, since a fault of many cycles raises its surroundings too

    def correction(self, sensor: Sensor, window_scores: np.ndarray) -> np.ndarray:
        """Return the weighted amount (T,) to add to the sum of the sensor's window terms."""
        nearby = running_median(window_scores, self.nearby_cycles * max(sensor.cycle, TEXTURE_LENGTH))
        median = np.median(window_scores)
        highest = median + self.cap * np.median(np.abs(window_scores - median))
        return -self.weight * sensor.waviness * np.minimum(nearby, highest)
