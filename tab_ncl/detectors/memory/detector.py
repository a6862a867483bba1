"""The memory detector: scale each term by its usual size, average the terms, and combine the channels."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from tab_ncl.detectors.backed import CHUNK, BackedDetector
from tab_ncl.detectors.base import CONTAMINATION, Detector, State
from tab_ncl.detectors.memory import relations
from tab_ncl.detectors.memory.bank import Bank, scattered
from tab_ncl.detectors.memory.descriptors import amplitude, encoded_length, encoded_shape, raw_shape
from tab_ncl.detectors.windows import distinct, fingerprint, mean_over_windows, offset_of, windows_by_end
from tab_ncl.errors import TabNclError

_FEWEST_POINTS = 4
_WINDOWS_IN_TRAINING = 3  # so that each training window has others that it does not overlap
_STRIDES_IN_A_WINDOW = 8
_CHANNELS_WITH_FULL_MEMORY, _SMALLEST_MEMORY = 8, 250
_SMALLEST_SPREAD = 1e-2
_DRIFT_BLOCKS, _DRIFT_CORRELATION = 8, 0.95
_LINEAR_UP_TO = 3
_HELD_OUT = 0.25


class Memory(Detector):
    def _shape(self, windows: Tensor, out_of: int) -> Tensor:
        return raw_shape(windows)

    def _lengths(self, training_points: int) -> list[int]:
        """Each length is halved until the training part holds enough windows of it."""
        lengths, length = set(), min(self.settings["shortest_window"], self.settings["longest_window"])
        while length <= self.settings["longest_window"]:
            halvings = max(0, int(np.ceil(np.log2(_WINDOWS_IN_TRAINING * length / training_points))))
            lengths.add(max(length >> halvings, 2))
            length *= self.settings["window_ratio"]
        return sorted(lengths)

    def _describe(
        self, x: np.ndarray, length: int, ends: np.ndarray, keep_level: bool
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Amplitudes and shapes, a chunk at a time."""
        windows = windows_by_end(x, length)
        rows, place = distinct(windows, ends)
        with_shape = self.settings["shape_weight"] > 0
        for start in range(0, len(ends), CHUNK):
            needed, repeats = np.unique(place[start : start + CHUNK], return_inverse=True)
            chunk = torch.from_numpy(windows[rows[needed]])
            shape = self._shape(chunk, len(rows) * len(self.state["mean"])) if with_shape else chunk[:, :0]
            yield amplitude(chunk, keep_level)[repeats], shape.double()[repeats]

    def _fit(self, train: np.ndarray) -> State:
        points, channels = train.shape
        if points < _FEWEST_POINTS:
            raise TabNclError(f"{self.spec.name} needs {_FEWEST_POINTS} training points or more, but got {points}.")
        standardised = np.column_stack([self.standardiser.channel(train, index) for index in range(channels)])
        state = {
            "fingerprint": fingerprint(train),
            "lengths": np.array(self._lengths(points)),
            "keep_level": np.array([not _drifts(x) for x in standardised.T]),
        }
        size = self.settings["memory"]
        size = min(size, max(size * _CHANNELS_WITH_FULL_MEMORY // channels, _SMALLEST_MEMORY))
        for channel, x in enumerate(standardised.T):
            for length in state["lengths"].tolist():
                state |= self._remember(x, length, size, bool(state["keep_level"][channel]), f"{channel}.{length}.")
        if channels > 1 and self.settings["relations"]:
            state["regression"] = relations.regression(standardised)
            state["usual_misfit"] = relations.usual_misfit(standardised)
        return state

    def _remember(self, x: np.ndarray, length: int, size: int, keep_level: bool, prefix: str) -> State:
        settings, ends = self.settings, _remembered_ends(len(x), length, size)
        amplitudes, shapes = map(torch.cat, zip(*self._describe(x, length, ends, keep_level), strict=True))
        bank = Bank.fit(amplitudes, shapes, ends, length, settings["shape_weight"], settings["ridge"])
        bank = bank.cleaned(settings["neighbours"], settings["cleaning"])
        usual = [_usual(term) for term in bank.own_distances(settings["neighbours"]).double().numpy()]
        return bank.arrays(prefix) | {prefix + "usual": np.array(usual)}

    def _scaled(self, term: np.ndarray, usual: np.ndarray) -> np.ndarray:
        mean, spread = usual if self.settings["scaling"] == "fit" else _usual(term)
        return (term - mean) / spread

    def _window_score(self, x: np.ndarray, channel: int, length: int, offset: int | None) -> np.ndarray:
        prefix, settings = f"{channel}.{length}.", self.settings
        bank = Bank.from_arrays(self.state, prefix)
        ends = _scored_ends(len(x), length)
        terms = np.empty((2, len(ends)))
        for number, parts in enumerate(self._describe(x, length, ends, bool(self.state["keep_level"][channel]))):
            chunk = slice(number * CHUNK, (number + 1) * CHUNK)
            in_training = None if offset is None else torch.from_numpy(ends[chunk] - offset)
            terms[:, chunk] = bank.distances(torch.cat(parts, 1), in_training, settings["neighbours"]).numpy()
        absolute, relative = map(self._scaled, terms, self.state[prefix + "usual"])
        return mean_over_windows(absolute + settings["density_weight"] * (relative - absolute), ends, length)

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        state, channels = self.state, values.shape[1]
        offset = offset_of(state["fingerprint"], fingerprint(values))
        causal = self.settings["scaling"] == "fit"
        residuals = self._residuals(values, causal) if "regression" in state else None
        total = np.zeros(len(values))
        for channel in range(channels):
            x = self.standardiser.channel(values, channel, causal)
            scores = np.mean(
                [self._window_score(x, channel, length, offset) for length in state["lengths"].tolist()], 0
            )
            if residuals is not None:
                misfit = self._scaled(relations.misfit(residuals[channel]), state["usual_misfit"][channel])
                scores = np.maximum(scores, misfit)
            if by_channel is not None:
                by_channel[:, channel] = scores
            if channels == 1:
                return scores
            # Logarithmic, so that no channel drowns the rest; then cubed, so that quiet ones do not hide a loud one.
            total += np.logaddexp(0, _LINEAR_UP_TO * np.arcsinh(scores / _LINEAR_UP_TO)) ** 3
        return np.cbrt(total)

    def _threshold(self) -> float:
        """Twice as far from the median as the top training score: smoothed scores are few, so their top is low.

        New data also lies a little further out than training data, so the last quarter gets a trial as new.
        """
        assert self._train is not None
        top, split = super()._threshold(), round(len(self._train) * (1 - _HELD_OUT))
        if split >= _FEWEST_POINTS:
            trial = self.__sklearn_clone__()
            trial.fit_in_place(self._train[:split])
            top = max(top, float(np.quantile(trial.decision_function(self._train)[split:], 1 - CONTAMINATION)))
        return 2 * top - float(np.median(self.decision_scores_))

    def _residuals(self, values: np.ndarray, causal: bool) -> np.ndarray:
        """(D, T)"""
        standardised = np.empty(values.shape[::-1], dtype=np.float32)
        for channel, row in enumerate(standardised):
            row[:] = self.standardiser.channel(values, channel, causal)
        return self.state["regression"].T.astype(np.float32) @ standardised


class BackboneMemory(Memory, BackedDetector):
    def _shape(self, windows: Tensor, out_of: int) -> Tensor:
        return encoded_shape(windows, self.encoder, out_of)

    def workload(self, training_points: int, scored_points: int) -> list[tuple[int, int]]:
        return [
            (
                encoded_length(self.encoder.spec, length),
                len(_remembered_ends(training_points, length, self.settings["memory"]))
                + len(_scored_ends(scored_points, length)),
            )
            for length in self._lengths(training_points)
        ]


def _remembered_ends(points: int, length: int, size: int) -> np.ndarray:
    candidates = points - length + 1
    return length + scattered(min(size, max(candidates // 2, _SMALLEST_MEMORY)), candidates)


def _scored_ends(points: int, length: int) -> np.ndarray:
    return np.append(np.arange(length, points, max(length // _STRIDES_IN_A_WINDOW, 1)), points)


def _usual(term: np.ndarray) -> np.ndarray:
    return np.array([term.mean(), term.std() + _SMALLEST_SPREAD])


def _drifts(x: np.ndarray) -> bool:
    """Whether the level climbs or falls steadily, so that any later level would be new."""
    if len(x) < _DRIFT_BLOCKS:
        return False
    levels = np.array([block.mean() for block in np.array_split(x, _DRIFT_BLOCKS)])
    return bool(np.ptp(levels) > 0 and abs(np.corrcoef(levels, np.arange(_DRIFT_BLOCKS))[0, 1]) > _DRIFT_CORRELATION)
