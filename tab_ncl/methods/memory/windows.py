"""How far each window lies from the remembered training windows, in shape and amplitude together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from warnings import warn

import numpy as np

from tab_ncl.backbones.windows import CHUNK, Workload, distinct, windows_by_end
from tab_ncl.detectors.block import Block, Reach
from tab_ncl.detectors.terms import Term
from tab_ncl.methods.memory.bank import Bank
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.signal.descriptors import amplitude, resample, shape
from tab_ncl.signal.levels import drifts
from tab_ncl.signal.neighbours import projected
from tab_ncl.signal.scaling import mean_and_spread, z_scores
from tab_ncl.signal.smoothing import centred_mean, mean_over_windows
from tab_ncl.signal.windows import described, scattered

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder


@dataclass(frozen=True)
class Remembered:
    """One channel at one window length."""

    bank: Bank
    baseline: np.ndarray
    """(2, 2): the mean and spread of the absolute and the relative distance among the remembered windows."""


@dataclass(frozen=True)
class ChannelMemory:
    keep_level: bool
    by_length: list[Remembered]
    sample: np.ndarray
    """The last training points, for an input that is shorter than every window."""


class WindowMemory(Term[list[ChannelMemory]]):
    """A window's shape is a backbone's features if there is an `encoder`, and otherwise its normalised values."""

    state_type = list[ChannelMemory]

    def __init__(self, given: Parameters, encoder: "Encoder | None" = None, smooth: bool = False) -> None:
        """Scores are equal within each stride unless `smooth`."""
        self.given, self.encoder, self.smooth = given, encoder, smooth

    def fit(self, train: Block) -> list[ChannelMemory]:
        given, channels = self.given, []
        shared = max(given.memory * given.channels_with_full_memory // train.channels, given.smallest_memory)
        for x in train.each_channel():
            keep_level, size = not drifts(x), min(given.memory, shared)
            by_length = [self._remember(x, each, size, keep_level, train.channels) for each in self._lengths(len(x))]
            channels.append(ChannelMemory(keep_level, by_length, x[-given.sample_rows :].copy()))
        return channels

    def score(self, state: list[ChannelMemory], block: Block) -> Iterator[np.ndarray]:
        for index, memory in enumerate(state):
            x, train_start = block.channel(index, self.given.scaling == "fit"), block.train_start
            fitting = [each for each in memory.by_length if each.bank.length <= len(x)]
            if not fitting and len(memory.sample):
                shorter = self._remember(memory.sample, (len(x) + 1) // 2, self.given.sample_rows, memory.keep_level, 1)
                fitting, train_start = [shorter], None
            if fitting:
                yield np.mean([self._score(each, x, memory.keep_level, block, train_start) for each in fitting], 0)
            else:
                warn(f"{len(x)} rows are fewer than any window that this saved detector knows.", stacklevel=1)
                yield np.zeros(len(x))

    def reach(self, state: list[ChannelMemory]) -> Reach | None:
        lengths = [each.bank.length for each in state[0].by_length]
        furthest = max(lengths) + self._stride(max(lengths)) * self.smooth
        reach = Reach(furthest, furthest, math.lcm(*map(self._stride, lengths)))
        return reach if self.given.scaling == "fit" else None

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        loads = []
        for length in self._lengths(training_points) if self.encoder else ():
            remembered = self._remembered_ends(training_points, length, self.given.memory)
            windows = len(remembered) + len(self._scored_ends(scored_points, length))
            loads.append(Workload(self._encoded_length(length), windows, pooled=True))
        return loads

    def _lengths(self, training_points: int) -> list[int]:
        """Each length is halved until the training part holds enough windows of it."""
        given = self.given
        lengths, length = set(), min(given.shortest_window, given.longest_window)
        while length <= given.longest_window:
            halvings = max(0, int(np.ceil(np.log2(given.windows_in_training * length / training_points))))
            lengths.add(max(length >> halvings, 2))
            length *= given.window_ratio
        return sorted(lengths)

    def _encoded_length(self, length: int) -> int:
        """What a window is resampled to. A model whose usual context is its largest always gets that."""
        assert self.encoder is not None
        spec = self.encoder.spec
        wanted = math.ceil(min(length, self.given.encoded_points) / spec.context_step) * spec.context_step
        return spec.context if spec.context == spec.max_context else min(wanted, spec.max_context)

    def _describe(
        self, x: np.ndarray, length: int, ends: np.ndarray, keep_level: bool, channels: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Amplitudes and shapes, a chunk at a time."""
        given, encoder = self.given, self.encoder if self.given.shape_weight else None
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
            elif given.shape_weight:
                shapes = described(x, length, rows[needed], lambda windows: shape(windows, given.shape_points))
            else:
                shapes = amplitudes[:, :0]
            yield amplitudes[repeats], shapes[repeats]

    def _remember(self, x: np.ndarray, length: int, size: int, keep_level: bool, channels: int) -> Remembered:
        ends = self._remembered_ends(len(x), length, size)
        amplitudes, shapes = map(np.vstack, zip(*self._describe(x, length, ends, keep_level, channels), strict=True))
        bank = Bank.fit(amplitudes, shapes, ends, length, self.given)
        own = bank.distances(bank.points, bank.ends, self.given)
        return Remembered(bank, np.array([mean_and_spread(distances) for distances in own]))

    def _score(
        self, remembered: Remembered, x: np.ndarray, keep_level: bool, block: Block, train_start: int | None
    ) -> np.ndarray:
        given, bank, length = self.given, remembered.bank, remembered.bank.length
        ends = self._scored_ends(len(x), length)
        ends = ends[ends > block.first_wanted - self._stride(length)]
        distances = np.empty((2, len(ends)))
        for number, parts in enumerate(self._describe(x, length, ends, keep_level, block.channels)):
            chunk = slice(number * CHUNK, (number + 1) * CHUNK)
            in_training = None if train_start is None else ends[chunk] - train_start
            distances[:, chunk] = bank.distances(projected(np.hstack(parts), bank.space), in_training, given)
        absolute, relative = map(z_scores, distances, remembered.baseline if given.scaling == "fit" else (None, None))
        scores = mean_over_windows(absolute + given.density_weight * (relative - absolute), ends, length)
        return centred_mean(scores, self._stride(length) + 1) if self.smooth else scores

    def _stride(self, length: int) -> int:
        return max(length // self.given.strides_in_a_window, 1)

    def _remembered_ends(self, points: int, length: int, size: int) -> np.ndarray:
        candidates = points - length + 1
        return length + scattered(min(size, max(candidates // 2, self.given.smallest_memory)), candidates)

    def _scored_ends(self, points: int, length: int) -> np.ndarray:
        return np.append(np.arange(length, points, self._stride(length)), points)
