"""`X` and `X+NAME`: the squared error of the backbone X, as the adapter NAME reads it, averaged over the channels.

This is the one scoring path of `X`, `X+NCL`, its rivals and its controls.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from time import perf_counter
from typing import NamedTuple

import numpy as np
import torch

from tab_ncl.adapters.readout import Readout, Shots
from tab_ncl.adapters.spec import adapters
from tab_ncl.backbones.windows import CHUNK, PADDING_SAMPLE, Layout, Workload, distinct, windows_by_end
from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.state import Arrays, flatten, rebuild
from tab_ncl.factories import imported


class FittedReadout(NamedTuple):
    """The state of `X` or `X+NAME`.

    Attributes:
        readout: The adapter, ready to score.
        weights: What its `fit` returned.
        every_channel_moved: Whether no channel was constant in training. Such a channel is measured by all its later
            departures, which rules out a stream.
    """

    readout: Readout
    weights: Arrays
    every_channel_moved: bool


class BackboneResiduals(Method[FittedReadout]):
    """Scores each point by the squared error of its prediction, as the adapter's readout gives that."""

    overfits = False  # all but a few training windows are new to it already

    @cached_property
    def layout(self) -> Layout:
        """Which rows each window reads and scores, given the backbone's task and the settings."""
        assert self.recipe.spec.backbone is not None
        context = self.settings["context"]
        task = self.recipe.spec.backbone.task
        if not self.settings.get("reconstruction", True):
            task = "forecast"
        if self.settings.get("target") == "input":
            return Layout(context, context, reconstructs=True, forecasts=False, repeats_forecast=True)
        horizon = self.settings["horizon"]
        if task != "forecast":
            horizon = min(horizon, context)  # a window cannot reconstruct more than itself
        return Layout(context, horizon, reconstructs=task != "forecast", forecasts=task != "reconstruction")

    def _new_readout(self) -> Readout:
        name = self.recipe.spec.adapter
        factory = adapters()[name].readout if name else None
        return imported(factory or Readout)(self.settings, self.recipe.seed, self.layout, self.encoder)

    def fit(self, train: Rows) -> FittedReadout:
        readout = self._new_readout()
        layout = self.layout
        readout.encoder.trained = None  # an earlier fit may have left a trained copy of the backbone there
        weights = {}
        if "shots" in self.settings:
            sampling = self.settings.get("sampling", "random")
            ends = layout.training_ends(len(train), self.settings["shots"], sampling, readout.seed)
            windows = []
            targets = []
            for x in train.each_channel():
                windows.append(windows_by_end(x, layout.context)[ends])
                targets.append(x.take(ends[:, None] + layout.offsets, mode="clip"))
            weights = readout.fit(Shots(np.stack(windows), np.stack(targets))) or {}
        return FittedReadout(readout, weights, bool(train.standardiser.deviation.all()))

    def score(self, state: FittedReadout, rows: Rows, explain: bool) -> Scores:
        channels = shared_pass([state.readout], rows, range(rows.channels))
        return Scores.mean_of((by_readout[0] for by_readout, _ in channels), explain)

    def reach(self, state: FittedReadout) -> Reach | None:
        if not state.every_channel_moved:
            return None
        layout = self.layout
        smoothing = state.readout.smoothing
        back = layout.context + layout.horizon + smoothing + PADDING_SAMPLE
        ahead = smoothing
        if layout.reconstructs:  # a point is scored by the window that ends its block
            ahead += layout.horizon - 1
        return Reach(back, ahead, stride=layout.horizon)

    def stored(self, state: FittedReadout, train: Rows) -> Arrays:
        return flatten(state.weights, "state/error/weights")

    def restored(self, arrays: Arrays) -> FittedReadout:
        readout = self._new_readout()
        weights = rebuild(Arrays, arrays, "state/error/weights")
        readout.restore(weights)
        return FittedReadout(readout, weights, bool(arrays["training/standardiser/deviation"].all()))

    @property
    def averages_channels(self) -> bool:  # type: ignore[override]
        return not _mixes_channels(self._new_readout())

    @property
    def pass_key(self) -> Hashable:
        """Methods with equal keys see the same windows through the same weights."""
        assert self.encoder is not None
        return self.encoder.identity, self.layout, self.averages_channels, self.settings.get("channels")

    def trainable_parameters(self, state: FittedReadout) -> int:
        return state.readout.trainable_parameters

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return [Workload(self.layout.context, len(self.layout.ends(scored_points)))]

    def score_pass(
        self, states: Sequence[FittedReadout], rows: Rows, channels: range
    ) -> list[tuple[np.ndarray, float]]:
        totals = [np.zeros(len(rows)) for _ in states]
        seconds = np.zeros(len(states))
        for of_channel, spent in shared_pass([state.readout for state in states], rows, channels):
            seconds += spent
            for total, scores in zip(totals, of_channel, strict=True):
                total += scores
        return [(total / rows.channels, float(own)) for total, own in zip(totals, seconds, strict=True)]


def _mixes_channels(readout: Readout) -> bool:
    return readout.mixes_channels or readout.settings.get("channels") == "together"


def shared_pass(
    readouts: Sequence[Readout], rows: Rows, channels: range
) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
    """Score some channels for several readouts, which share one pass of the backbone.

    Yields:
        For each of the `channels`: each readout's scores (T,), and the seconds that each readout spent by itself.
    """
    layout = readouts[0].layout
    first = max(rows.first_wanted - max(readout.smoothing for readout in readouts), 0)
    points = np.arange(first, len(rows))
    scoring_ends = [ends[first:] for ends in layout.scoring_ends(len(rows))]
    ends = np.unique(np.concatenate(scoring_ends))
    if _mixes_channels(readouts[0]):
        groups = [list(channels)]
    else:
        groups = [[channel] for channel in channels]

    for group in groups:
        series = [rows.channel(channel, causal=False) for channel in group]
        windows = [windows_by_end(x, layout.context) for x in series]
        chosen = ends
        place = np.arange(len(ends))
        if len(group) == 1:
            chosen, place = distinct(windows[0], ends)
        predictions, window_scores, seconds = _read_all(readouts, windows, chosen, group, len(chosen) * rows.channels)
        # For each kind of output: the distinct window that scores each point, and the point's column in it.
        lookups = [(place[np.searchsorted(ends, each)], points - each - layout.offsets[0]) for each in scoring_ends]
        for member, x in enumerate(series):
            scores = [np.zeros(len(rows)) for _ in readouts]
            for readout, total, predicted, second in zip(readouts, scores, predictions, window_scores, strict=True):
                for row, column in lookups:
                    errors = (predicted[row, member, column] - x[first:]) ** 2
                    total[first:] += readout.point_scores(errors, second[row, member])
            yield scores, seconds / len(group)


def _read_all(
    readouts: Sequence[Readout], windows: list[np.ndarray], rows: np.ndarray, group: list[int], out_of: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Encode the windows of a group of channels a chunk at a time, and have every readout read each chunk.

    Args:
        readouts: R readouts with the same layout and encoder.
        windows: For each of the C channels in the group, its `windows_by_end`.
        rows: (N,): the windows to read.
        group: The numbers of those channels.
        out_of: How many windows the whole series has, for the cache.

    Returns:
        The predictions (R, N, C, outputs), any second scores (R, N, C) or NaN, and each readout's seconds (R,).
    """
    leader = readouts[0]
    size = len(group)
    seconds = np.zeros(len(readouts))
    predictions = np.empty((len(readouts), len(rows), size, len(leader.layout.offsets)))
    window_scores = np.full((len(readouts), len(rows), size), np.nan, dtype=np.float32)
    together = size if leader.settings.get("channels") == "together" else 1
    step = max(CHUNK // size, 1)
    for start in range(0, len(rows), step):
        chunk = slice(start, start + step)
        batch = np.stack([channel[rows[chunk]] for channel in windows], 1)
        encoding = leader.encoder.encode(batch.reshape(-1, batch.shape[2]), out_of=out_of, channels=together)
        encoding = encoding._replace(features=encoding.features.float())
        channel = group[0] if size == 1 else torch.tensor(group).repeat(len(batch))
        for index, readout in enumerate(readouts):
            started = perf_counter()
            with torch.no_grad():
                predicted, second = readout.read(encoding, channel)
            predictions[index, chunk] = predicted.numpy().reshape(len(batch), size, -1)
            if second is not None:
                window_scores[index, chunk] = second.numpy().reshape(len(batch), size)
            seconds[index] += perf_counter() - started
    return predictions, window_scores, seconds
