"""How far each window lies from the remembered training windows, in shape and amplitude together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from warnings import warn

import numpy as np

from tab_ncl.backbones.windows import CHUNK, Workload, distinct, windows_by_end
from tab_ncl.detectors.rows import Rows
from tab_ncl.methods.memory.bank import Bank
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.signal.descriptors import amplitude, resample, shape
from tab_ncl.signal.levels import drifts
from tab_ncl.signal.neighbours import projected
from tab_ncl.signal.scaling import mean_and_spread, z_scores
from tab_ncl.signal.smoothing import mean_over_windows
from tab_ncl.signal.windows import described, scattered

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder


@dataclass(frozen=True)
class AtLength:
    """One channel at one window length."""

    bank: Bank
    baseline: np.ndarray
    """(2, 2): the mean and spread of the absolute and the relative distance among the remembered windows."""


@dataclass(frozen=True)
class ChannelMemory:
    keep_level: bool
    by_length: list[AtLength]
    sample: np.ndarray
    """The last training points, for an input that is shorter than every window."""


class WindowMemory:
    """A window's shape is a backbone's features if there is an `encoder`, and otherwise its normalised values."""

    def __init__(self, tuned: Parameters, encoder: "Encoder | None") -> None:
        self.tuned, self.encoder = tuned, encoder

    def fit(self, train: Rows) -> list[ChannelMemory]:
        tuned, channels = self.tuned, []
        shared = max(tuned.memory * tuned.channels_with_full_memory // train.channels, tuned.smallest_memory)
        for x in train.each_channel():
            keep_level, size = not drifts(x), min(tuned.memory, shared)
            by_length = [self._remember(x, each, size, keep_level, train.channels) for each in self._lengths(len(x))]
            channels.append(ChannelMemory(keep_level, by_length, x[-tuned.sample_rows :].copy()))
        return channels

    def score(self, state: list[ChannelMemory], rows: Rows) -> Iterator[np.ndarray]:
        for index, memory in enumerate(state):
            x, train_start = rows.channel(index, self.tuned.scaling == "fit"), rows.train_start
            fitting = [each for each in memory.by_length if each.bank.length <= len(x)]
            if not fitting and len(memory.sample):
                shorter = self._remember(memory.sample, (len(x) + 1) // 2, self.tuned.sample_rows, memory.keep_level, 1)
                fitting, train_start = [shorter], None
            if fitting:
                yield np.mean([self._score(each, x, memory.keep_level, rows, train_start) for each in fitting], 0)
            else:
                warn(f"{len(x)} rows are fewer than any window that this saved detector knows.", stacklevel=1)
                yield np.zeros(len(x))

    def common_stride(self, memory: ChannelMemory) -> int:
        return math.lcm(*(self._stride(each.bank.length) for each in memory.by_length))

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        loads = []
        for length in self._lengths(training_points) if self.encoder else ():
            remembered = self._remembered_ends(training_points, length, self.tuned.memory)
            windows = len(remembered) + len(self._scored_ends(scored_points, length))
            loads.append(Workload(self._encoded_length(length), windows, pooled=True))
        return loads

    def _lengths(self, training_points: int) -> list[int]:
        """Each length is halved until the training part holds enough windows of it."""
        tuned = self.tuned
        lengths, length = set(), min(tuned.shortest_window, tuned.longest_window)
        while length <= tuned.longest_window:
            halvings = max(0, int(np.ceil(np.log2(tuned.windows_in_training * length / training_points))))
            lengths.add(max(length >> halvings, 2))
            length *= tuned.window_ratio
        return sorted(lengths)

    def _encoded_length(self, length: int) -> int:
        """What a window is resampled to."""
        assert self.encoder is not None
        return self.encoder.spec.context_for(min(length, self.tuned.encoded_points))

    def _describe(
        self, x: np.ndarray, length: int, ends: np.ndarray, keep_level: bool, channels: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Amplitudes and shapes, a chunk at a time."""
        tuned, encoder = self.tuned, self.encoder if self.tuned.shape_weight else None
        # A backbone is costly enough for identical windows to be worth finding.
        rows, place = distinct(windows_by_end(x, length), ends) if encoder else (ends, np.arange(len(ends)))
        for start in range(0, len(ends), CHUNK):
            needed, repeats = np.unique(place[start : start + CHUNK], return_inverse=True)
            amplitudes = described(x, length, rows[needed], lambda windows: amplitude(windows, keep_level))
            if encoder:
                windows = described(x, length, rows[needed], lambda each: resample(each, self._encoded_length(length)))
                # Features are averaged over patches: the average hardly changes when a pattern shifts.
                encoding = encoder.encode(np.ascontiguousarray(windows), pooled=True, out_of=len(rows) * channels)
                shapes = encoding.features[:, 0].double().numpy()
            elif tuned.shape_weight:
                shapes = described(x, length, rows[needed], lambda windows: shape(windows, tuned.shape_points))
            else:
                shapes = amplitudes[:, :0]
            yield amplitudes[repeats], shapes[repeats]

    def _remember(self, x: np.ndarray, length: int, size: int, keep_level: bool, channels: int) -> AtLength:
        ends = self._remembered_ends(len(x), length, size)
        amplitudes, shapes = map(np.vstack, zip(*self._describe(x, length, ends, keep_level, channels), strict=True))
        bank = Bank.fit(amplitudes, shapes, ends, length, self.tuned)
        own = bank.distances(bank.points, bank.ends, self.tuned)
        return AtLength(bank, np.array([mean_and_spread(distances) for distances in own]))

    def _score(
        self, remembered: AtLength, x: np.ndarray, keep_level: bool, rows: Rows, train_start: int | None
    ) -> np.ndarray:
        tuned, bank, length = self.tuned, remembered.bank, remembered.bank.length
        ends = self._scored_ends(len(x), length)
        ends = ends[ends > rows.first_wanted - self._stride(length)]
        distances = np.empty((2, len(ends)))
        for number, parts in enumerate(self._describe(x, length, ends, keep_level, rows.channels)):
            chunk = slice(number * CHUNK, (number + 1) * CHUNK)
            in_training = None if train_start is None else ends[chunk] - train_start
            distances[:, chunk] = bank.distances(projected(np.hstack(parts), bank.space), in_training, tuned)
        absolute, relative = map(z_scores, distances, remembered.baseline if tuned.scaling == "fit" else (None, None))
        return mean_over_windows(absolute + tuned.density_weight * (relative - absolute), ends, length)

    def _stride(self, length: int) -> int:
        return max(length // self.tuned.strides_in_a_window, 1)

    def _remembered_ends(self, points: int, length: int, size: int) -> np.ndarray:
        candidates = points - length + 1
        return length + scattered(min(size, max(candidates // 2, self.tuned.smallest_memory)), candidates)

    def _scored_ends(self, points: int, length: int) -> np.ndarray:
        return np.append(np.arange(length, points, self._stride(length)), points)
