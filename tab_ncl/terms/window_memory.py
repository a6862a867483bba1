"""How far each window lies from the remembered training windows, in shape and amplitude together."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from warnings import warn

import numpy as np
import torch
from torch import Tensor

from tab_ncl.backbones.encoder import CHUNK, Encoder
from tab_ncl.backbones.windows import distinct, windows_by_end
from tab_ncl.smoothing import centred_mean, mean_over_windows
from tab_ncl.terms.bank import Bank, scattered
from tab_ncl.terms.base import Term
from tab_ncl.terms.block import Block, Reach
from tab_ncl.terms.descriptors import amplitude, encoded_length, encoded_shape, raw_shape
from tab_ncl.terms.scaling import drifts, mean_and_spread, z_scores

_WINDOWS_IN_TRAINING = 3  # so that each training window has others that it does not overlap
_STRIDES_IN_A_WINDOW = 8
_CHANNELS_WITH_FULL_MEMORY, _SMALLEST_MEMORY = 8, 250
SAMPLE_ROWS = 1024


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


@dataclass(frozen=True)
class Memories:
    channels: list[ChannelMemory]


class WindowMemory(Term[Memories]):
    """A window's shape is a backbone's features if there is an `encoder`, and otherwise its normalised values."""

    state_type = Memories

    def __init__(self, settings: Mapping[str, Any], encoder: Encoder | None = None, smooth: bool = False) -> None:
        """Scores are equal within each stride unless `smooth`."""
        self.settings, self.encoder, self.smooth = settings, encoder, smooth

    def fit(self, train: Block) -> Memories:
        size, channels = self.settings["memory"], []
        size = min(size, max(size * _CHANNELS_WITH_FULL_MEMORY // train.channels, _SMALLEST_MEMORY))
        for x in map(train.channel, range(train.channels)):
            keep_level = not drifts(x)
            by_length = [self._remember(x, each, size, keep_level, train.channels) for each in self._lengths(len(x))]
            channels.append(ChannelMemory(keep_level, by_length, x[-SAMPLE_ROWS:].copy()))
        return Memories(channels)

    def score(self, state: Memories, block: Block) -> Iterator[np.ndarray]:
        for index, memory in enumerate(state.channels):
            x, train_start = block.channel(index, self.settings["scaling"] == "fit"), block.train_start
            fitting = [each for each in memory.by_length if each.bank.length <= len(x)]
            if not fitting and len(memory.sample):
                length = (len(x) + 1) // 2
                fitting, train_start = [self._remember(memory.sample, length, SAMPLE_ROWS, memory.keep_level, 1)], None
            if fitting:
                yield np.mean([self._score(each, x, memory.keep_level, block, train_start) for each in fitting], 0)
            else:
                warn(f"{len(x)} rows are fewer than any window that this saved detector knows.", stacklevel=1)
                yield np.zeros(len(x))

    def reach(self, state: Memories) -> Reach | None:
        lengths = [int(each.bank.length) for each in state.channels[0].by_length]
        furthest = max(lengths) + _stride(max(lengths)) * self.smooth
        reach = Reach(furthest, furthest, math.lcm(*map(_stride, lengths)))
        return reach if self.settings["scaling"] == "fit" else None

    def workload(self, training_points: int, scored_points: int) -> list[tuple[int, int]]:
        """For one channel: each window length that the backbone will see, and how many windows at most."""
        assert self.encoder is not None
        return [
            (
                encoded_length(self.encoder.spec, length),
                len(_remembered_ends(training_points, length, self.settings["memory"]))
                + len(_scored_ends(scored_points, length)),
            )
            for length in self._lengths(training_points)
        ]

    def _lengths(self, training_points: int) -> list[int]:
        """Each length is halved until the training part holds enough windows of it."""
        lengths, length = set(), min(self.settings["shortest_window"], self.settings["longest_window"])
        while length <= self.settings["longest_window"]:
            halvings = max(0, int(np.ceil(np.log2(_WINDOWS_IN_TRAINING * length / training_points))))
            lengths.add(max(length >> halvings, 2))
            length *= self.settings["window_ratio"]
        return sorted(lengths)

    def _describe(
        self, x: np.ndarray, length: int, ends: np.ndarray, keep_level: bool, channels: int
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Amplitudes and shapes, a chunk at a time."""
        windows = windows_by_end(x, length)
        rows, place = distinct(windows, ends)
        for start in range(0, len(ends), CHUNK):
            needed, repeats = np.unique(place[start : start + CHUNK], return_inverse=True)
            chunk = torch.from_numpy(windows[rows[needed]])
            if self.settings["shape_weight"] == 0:
                shape = chunk[:, :0]
            else:
                shape = encoded_shape(chunk, self.encoder, len(rows) * channels) if self.encoder else raw_shape(chunk)
            yield amplitude(chunk, keep_level)[repeats], shape.double()[repeats]

    def _remember(self, x: np.ndarray, length: int, size: int, keep_level: bool, channels: int) -> Remembered:
        settings, ends = self.settings, _remembered_ends(len(x), length, size)
        amplitudes, shapes = map(torch.cat, zip(*self._describe(x, length, ends, keep_level, channels), strict=True))
        bank = Bank.fit(amplitudes, shapes, ends, length, settings["shape_weight"], settings["ridge"])
        bank = bank.cleaned(settings["neighbours"], settings["cleaning"])
        own = bank.own_distances(settings["neighbours"]).double().numpy()
        return Remembered(bank, np.array([mean_and_spread(distances) for distances in own]))

    def _score(
        self, remembered: Remembered, x: np.ndarray, keep_level: bool, block: Block, train_start: int | None
    ) -> np.ndarray:
        settings, bank, length = self.settings, remembered.bank, int(remembered.bank.length)
        ends = _scored_ends(len(x), length)
        ends = ends[ends > block.first_wanted - _stride(length)]
        distances = np.empty((2, len(ends)))
        for number, parts in enumerate(self._describe(x, length, ends, keep_level, block.channels)):
            chunk = slice(number * CHUNK, (number + 1) * CHUNK)
            in_training = None if train_start is None else torch.from_numpy(ends[chunk] - train_start)
            distances[:, chunk] = bank.distances(torch.cat(parts, 1), in_training, settings["neighbours"]).numpy()
        baselines = remembered.baseline if settings["scaling"] == "fit" else (None, None)
        absolute, relative = map(z_scores, distances, baselines)
        scores = mean_over_windows(absolute + settings["density_weight"] * (relative - absolute), ends, length)
        return centred_mean(scores, _stride(length) + 1) if self.smooth else scores


def _stride(length: int) -> int:
    return max(length // _STRIDES_IN_A_WINDOW, 1)


def _remembered_ends(points: int, length: int, size: int) -> np.ndarray:
    candidates = points - length + 1
    return length + scattered(min(size, max(candidates // 2, _SMALLEST_MEMORY)), candidates)


def _scored_ends(points: int, length: int) -> np.ndarray:
    return np.append(np.arange(length, points, _stride(length)), points)
