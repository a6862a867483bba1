"""How far each window of one channel lies from the remembered training windows, in shape and amplitude together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from warnings import warn

import numpy as np

from tab_ncl.backbones.windows import CHUNK, Workload, distinct, windows_by_end
from tab_ncl.detectors.rows import Reach
from tab_ncl.methods.memory.bank import Bank
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.signal.descriptors import amplitude, resample, shape
from tab_ncl.signal.neighbours import projected
from tab_ncl.signal.scaling import mean_and_spread, z_scores
from tab_ncl.signal.smoothing import centred_mean, mean_over_windows
from tab_ncl.signal.windows import described, scattered

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder


@dataclass(frozen=True)
class AtLength:
    """One channel's remembered windows of one length.

    Attributes:
        bank: The windows.
        baseline: (2, 2): the mean and spread of the absolute and of the relative distance among those windows.
    """

    bank: Bank
    baseline: np.ndarray


@dataclass(frozen=True)
class ChannelMemory:
    """All that is remembered of one channel.

    Attributes:
        keep_level: Whether a window's level is part of its description.
        by_length: The remembered windows of each length.
        sample: The last training points, for an input that is shorter than every window.
    """

    keep_level: bool
    by_length: list[AtLength]
    sample: np.ndarray


@dataclass(frozen=True)
class WindowMemory:
    """Remembers and scores the windows of standardised channels, one channel at a time.

    Attributes:
        params: The lengths, sizes and weights.
        encoder: If given, a window's shape is this backbone's features, and otherwise its normalised values.
        channels: How many channels the series has. Many channels share one budget of windows.
        smooth: Whether scores change from row to row. Otherwise they are equal within each stride.
    """

    params: Parameters
    encoder: "Encoder | None"
    channels: int
    smooth: bool = False

    def fit(self, train: np.ndarray, keep_level: bool) -> ChannelMemory:
        """Remember windows of a standardised training channel (T,). Unless `keep_level`, their level is ignored."""
        params = self.params
        shared = max(params.memory * params.channels_with_full_memory // self.channels, params.smallest_memory)
        size = min(params.memory, shared)
        by_length = [self._remember(train, length, size, keep_level) for length in self._lengths(len(train))]
        return ChannelMemory(keep_level, by_length, train[-params.sample_rows :].copy())

    def score(self, memory: ChannelMemory, x: np.ndarray, train_start: int | None, first_wanted: int = 0) -> np.ndarray:
        """Return the z-scored distance (T,) of each row's windows. `Rows` explains the last two arguments."""
        fitting = [each for each in memory.by_length if each.bank.length <= len(x)]
        if not fitting and not len(memory.sample):
            warn(f"{len(x)} rows are fewer than any window that this saved detector knows.", stacklevel=1)
            return np.zeros(len(x))
        if not fitting:
            fitting = [self._remember(memory.sample, (len(x) + 1) // 2, self.params.sample_rows, memory.keep_level)]
            train_start = None
        return np.mean([self._score(each, x, memory.keep_level, train_start, first_wanted) for each in fitting], 0)

    def reach(self, memory: ChannelMemory) -> Reach:
        lengths = [each.bank.length for each in memory.by_length]
        furthest = max(lengths)
        if self.smooth:
            furthest += self._stride(furthest)
        return Reach(furthest, furthest, math.lcm(*map(self._stride, lengths)))

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        if not self.encoder:
            return []
        loads = []
        for length in self._lengths(training_points):
            remembered = self._remembered_ends(training_points, length, self.params.memory)
            windows = len(remembered) + len(self._scored_ends(scored_points, length))
            loads.append(Workload(self._encoded_length(length), windows, pooled=True))
        return loads

    def _lengths(self, training_points: int) -> list[int]:
        """Return the window lengths. Each is halved until the training part holds enough windows of it."""
        params = self.params
        lengths = set()
        length = min(params.shortest_window, params.longest_window)
        while length <= params.longest_window:
            halvings = max(0, int(np.ceil(np.log2(params.windows_in_training * length / training_points))))
            lengths.add(max(length // 2**halvings, 2))
            length *= params.window_ratio
        return sorted(lengths)

    def _encoded_length(self, length: int) -> int:
        """Return the points that a window is resampled to for the backbone."""
        assert self.encoder is not None
        return self.encoder.spec.context_for(min(length, self.params.encoded_points))

    def _describe(
        self, x: np.ndarray, length: int, ends: np.ndarray, keep_level: bool
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the amplitudes and the shapes of the windows that stop at `ends`, a chunk at a time."""
        unique_ends = ends
        place = np.arange(len(ends))
        if self.encoder and self.params.shape_weight:  # a backbone is costly enough to look for identical windows
            unique_ends, place = distinct(windows_by_end(x, length), ends)
        for start in range(0, len(ends), CHUNK):
            needed, repeats = np.unique(place[start : start + CHUNK], return_inverse=True)
            amplitudes = described(x, length, unique_ends[needed], partial(amplitude, keep_level=keep_level))
            shapes = self._shapes(x, length, unique_ends[needed], len(unique_ends) * self.channels)
            yield amplitudes[repeats], shapes[repeats]

    def _shapes(self, x: np.ndarray, length: int, ends: np.ndarray, windows_in_series: int) -> np.ndarray:
        if not self.params.shape_weight:
            return np.empty((len(ends), 0))
        if not self.encoder:
            return described(x, length, ends, partial(shape, most_points=self.params.shape_points))
        windows = described(x, length, ends, partial(resample, points=self._encoded_length(length)))
        # Features are averaged over patches: the average hardly changes when a pattern shifts.
        encoding = self.encoder.encode(np.ascontiguousarray(windows), pooled=True, out_of=windows_in_series)
        return encoding.features[:, 0].double().numpy()

    def _remember(self, x: np.ndarray, length: int, size: int, keep_level: bool) -> AtLength:
        ends = self._remembered_ends(len(x), length, size)
        amplitudes, shapes = zip(*self._describe(x, length, ends, keep_level), strict=True)
        bank = Bank.fit(np.vstack(amplitudes), np.vstack(shapes), ends, length, self.params)
        own_distances = bank.distances(bank.points, bank.ends, self.params)
        return AtLength(bank, np.array([mean_and_spread(distances) for distances in own_distances]))

    def _score(
        self, remembered: AtLength, x: np.ndarray, keep_level: bool, train_start: int | None, first_wanted: int
    ) -> np.ndarray:
        """Return the scores (T,) by the remembered windows of one length."""
        bank = remembered.bank
        stride = self._stride(bank.length)
        ends = self._scored_ends(len(x), bank.length)
        ends = ends[ends > first_wanted - stride]
        distances = np.empty((2, len(ends)))
        for number, parts in enumerate(self._describe(x, bank.length, ends, keep_level)):
            chunk = slice(number * CHUNK, (number + 1) * CHUNK)
            ends_in_training = None if train_start is None else ends[chunk] - train_start
            distances[:, chunk] = bank.distances(projected(np.hstack(parts), bank.space), ends_in_training, self.params)
        baselines = remembered.baseline if self.params.scaling == "fit" else (None, None)
        absolute, relative = map(z_scores, distances, baselines)
        scores = mean_over_windows(absolute + self.params.density_weight * (relative - absolute), ends, bank.length)
        return centred_mean(scores, stride + 1) if self.smooth else scores

    def _stride(self, length: int) -> int:
        return max(length // self.params.strides_in_a_window, 1)

    def _remembered_ends(self, points: int, length: int, size: int) -> np.ndarray:
        """Return the ends of up to `size` training windows. Neighbours are nearly alike, so half of them are enough."""
        candidates = points - length + 1
        return length + scattered(min(size, max(candidates // 2, self.params.smallest_memory)), candidates)

    def _scored_ends(self, points: int, length: int) -> np.ndarray:
        return np.append(np.arange(length, points, self._stride(length)), points)
