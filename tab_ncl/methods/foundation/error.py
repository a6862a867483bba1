"""A backbone's squared error: the one scoring path of `X`, `X+NCL`, its rivals and its controls."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np
import torch

from tab_ncl.adapters.readout import Readout, Shots
from tab_ncl.backbones.windows import CHUNK, PADDING_SAMPLE, distinct, windows_by_end
from tab_ncl.detectors.block import Block, Reach
from tab_ncl.detectors.terms import Term


@dataclass(frozen=True)
class Learnt:
    weights: dict[str, np.ndarray]


class BackboneError(Term[Learnt]):
    state_type = Learnt

    def __init__(self, readout: Readout) -> None:
        self.readout = readout
        self.own_seconds = 0.0
        """The part of the last shared pass that was spent on this readout alone."""
        self._in_readout: Learnt | None = None

    @property
    def mixes_channels(self) -> bool:
        return self.readout.mixes_channels or self.readout.settings.get("channels") == "together"

    @property
    def pass_key(self) -> Hashable:
        """Terms with equal keys see the same windows through the same weights."""
        readout = self.readout
        return readout.encoder.identity, readout.layout, self.mixes_channels, readout.settings.get("channels")

    def fit(self, train: Block) -> Learnt:
        readout, layout = self.readout, self.readout.layout
        readout.encoder.trained, weights = None, {}
        if "shots" in readout.settings:
            sampling = readout.settings.get("sampling", "random")
            ends = layout.training_ends(len(train), readout.settings["shots"], sampling, readout.seed)
            windows, targets = [], []
            for x in train.each_channel():
                windows.append(windows_by_end(x, layout.context)[ends])
                targets.append(x.take(ends[:, None] + layout.offsets, mode="clip"))
            weights = readout.fit(Shots(np.stack(windows), np.stack(targets)))
        self._in_readout = Learnt(weights)
        return self._in_readout

    def load(self, state: Learnt) -> "BackboneError":
        """Make the readout ready to score with `state`."""
        if state is not self._in_readout:
            self.readout.restore(state.weights)
            self._in_readout = state
        return self

    def score(self, state: Learnt, block: Block) -> Iterator[np.ndarray]:
        return (scores for (scores,) in shared_pass([self.load(state)], block, range(block.channels)))

    def reach(self, state: Learnt) -> Reach:
        layout, smoothing = self.readout.layout, self.readout.smoothing
        ahead = (layout.horizon - 1) * layout.reconstructs + smoothing
        return Reach(layout.context + layout.horizon + smoothing + PADDING_SAMPLE, ahead, layout.horizon)


def shared_pass(terms: Sequence[BackboneError], block: Block, channels: range) -> Iterator[list[np.ndarray]]:
    """For each of `channels` in turn, each term's scores, from one pass of the backbone. The terms share a key."""
    layout = terms[0].readout.layout
    first = max(block.first_wanted - max(term.readout.smoothing for term in terms), 0)
    points, scoring_ends = np.arange(first, len(block)), [ends[first:] for ends in layout.scoring_ends(len(block))]
    ends = np.unique(np.concatenate(scoring_ends))
    for term in terms:
        term.own_seconds = 0.0
    for group in [list(channels)] if terms[0].mixes_channels else ([channel] for channel in channels):
        series = [block.channel(channel, causal=False) for channel in group]
        windows = [windows_by_end(x, layout.context) for x in series]
        rows, place = distinct(windows[0], ends) if len(group) == 1 else (ends, np.arange(len(ends)))
        predictions, window_scores = _read_all(terms, windows, rows, group, out_of=len(rows) * block.channels)
        # For each kind of output: the distinct window that scores each point, and the point's column in it.
        lookups = [(place[np.searchsorted(ends, each)], points - each - layout.offsets[0]) for each in scoring_ends]
        for member, x in enumerate(series):
            scores = [np.zeros(len(block)) for _ in terms]
            for term, total, predicted, second in zip(terms, scores, predictions, window_scores, strict=True):
                for row, column in lookups:
                    errors = (predicted[row, member, column] - x[first:]) ** 2
                    total[first:] += term.readout.point_scores(errors, second[row, member])
            yield scores


def _read_all(
    terms: Sequence[BackboneError], windows: list[np.ndarray], rows: np.ndarray, group: list[int], out_of: int
) -> tuple[np.ndarray, np.ndarray]:
    leader, size = terms[0].readout, len(group)
    predictions = np.empty((len(terms), len(rows), size, len(leader.layout.offsets)))
    window_scores = np.full((len(terms), len(rows), size), np.nan, dtype=np.float32)
    together, step = size if leader.settings.get("channels") == "together" else 1, max(CHUNK // size, 1)
    for start in range(0, len(rows), step):
        chunk = slice(start, start + step)
        batch = np.stack([channel[rows[chunk]] for channel in windows], 1)
        encoding = leader.encoder.encode(batch.reshape(-1, batch.shape[2]), out_of=out_of, channels=together)
        encoding = encoding._replace(features=encoding.features.float())
        channel = group[0] if size == 1 else torch.tensor(group).repeat(len(batch))
        for index, term in enumerate(terms):
            started = perf_counter()
            with torch.no_grad():
                predicted, second = term.readout.read(encoding, channel)
            predictions[index, chunk] = predicted.numpy().reshape(len(batch), size, -1)
            if second is not None:
                window_scores[index, chunk] = second.numpy().reshape(len(batch), size)
            term.own_seconds += perf_counter() - started
    return predictions, window_scores
