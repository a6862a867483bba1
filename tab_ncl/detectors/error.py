"""The one scoring path of `X`, `X+NCL` and the controls: predict, square the error, and give it to its point."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np
import torch
from torch import Tensor

from tab_ncl.backbones import Encoding
from tab_ncl.detectors.backed import CHUNK, BackedDetector, stream
from tab_ncl.detectors.baselines import centred_mean
from tab_ncl.detectors.windows import Layout, distinct, windows_by_end

Reading = tuple[Tensor, Tensor | None]
"""For a chunk of windows: predictions (B, outputs) in the series' units, and how odd each window is (B,)."""


class ErrorDetector(BackedDetector):
    """Plain `X`. Subclasses change what is read from an encoding, and nothing about the windows."""

    own_seconds = 0.0
    """The part of the last shared pass that was spent on this detector alone."""

    @property
    def layout(self) -> Layout:
        assert self.spec.backbone is not None
        context, task = self.settings["context"], self.spec.backbone.task
        if self.settings.get("target") == "input":
            return Layout(context, context, reconstructs=True, forecasts=False)
        horizon = self.settings["horizon"] if task == "forecast" else min(self.settings["horizon"], context)
        return Layout(context, horizon, reconstructs=task != "forecast", forecasts=task != "reconstruction")

    def workload(self, training_points: int, scored_points: int) -> list[tuple[int, int]]:
        return [(self.layout.context, len(self.layout.ends(scored_points)))]

    def backbone_output(self, encoding: Encoding) -> Tensor:
        """The backbone's prediction (B, outputs) of the points that its window scores, in the series' units."""
        layout = self.layout
        if self.settings.get("target") == "input":
            chosen = encoding.prediction[:, :1].expand(-1, layout.context)
        else:
            chosen = encoding.prediction[:, layout.offsets + layout.context * layout.reconstructs]
        return chosen * encoding.scale + encoding.loc

    def read(self, encoding: Encoding, channel: int) -> Reading:
        return self.backbone_output(encoding), None

    def point_scores(self, errors: np.ndarray, oddness: np.ndarray) -> np.ndarray:
        """`oddness` (T,) is NaN where `read` gave none."""
        return errors

    def _score(self, values: np.ndarray, by_channel: np.ndarray | None) -> np.ndarray:
        return score_together([self], values, by_channel)[0]


class HalfwayDetector(ErrorDetector):
    def read(self, encoding: Encoding, channel: int) -> Reading:
        return (self.backbone_output(encoding) + encoding.loc) / 2, None


class SmoothDetector(ErrorDetector):
    def point_scores(self, errors: np.ndarray, oddness: np.ndarray) -> np.ndarray:
        return centred_mean(errors, self.settings["smoothing"])


def score_together(
    detectors: Sequence[ErrorDetector], values: np.ndarray, by_channel: np.ndarray | None = None
) -> list[np.ndarray]:
    """One pass of the backbone for detectors that share its weights, a layout and a training part."""
    leader, (length, channels) = detectors[0], values.shape
    layout = leader.layout
    ends = layout.ends(length)
    totals = [np.zeros(length) for _ in detectors]
    for detector in detectors:
        detector.own_seconds = 0.0
    for channel in range(channels):
        x = leader.standardiser.channel(values, channel)
        windows = windows_by_end(x, layout.context)
        rows, place = distinct(windows, ends)
        predictions, oddness = _read_all(detectors, windows, rows, channel, out_of=len(rows) * channels)
        # For each kind of output: the distinct window that scores each point, and the point's column in it.
        lookups = [
            (place[np.searchsorted(ends, scoring)], np.arange(length) - scoring - layout.offsets[0])
            for scoring in layout.scoring_ends(length)
        ]
        for detector, total, predicted, odd in zip(detectors, totals, predictions, oddness, strict=True):
            scores = sum(detector.point_scores((predicted[row, column] - x) ** 2, odd[row]) for row, column in lookups)
            total += scores / channels
            if by_channel is not None:
                by_channel[:, channel] = scores
    return totals


def _read_all(
    detectors: Sequence[ErrorDetector], windows: np.ndarray, rows: np.ndarray, channel: int, out_of: int
) -> tuple[np.ndarray, np.ndarray]:
    predictions = np.empty((len(detectors), len(rows), len(detectors[0].layout.offsets)))
    oddness = np.full((len(detectors), len(rows)), np.nan, dtype=np.float32)
    for number, encoding in enumerate(stream(detectors[0].encoder, windows, rows, out_of)):
        chunk = slice(number * CHUNK, (number + 1) * CHUNK)
        encoding = encoding._replace(features=encoding.features.float())
        for index, detector in enumerate(detectors):
            started = perf_counter()
            with torch.no_grad():
                predicted, odd = detector.read(encoding, channel)
            predictions[index, chunk] = predicted.numpy()
            if odd is not None:
                oddness[index, chunk] = odd.numpy()
            detector.own_seconds += perf_counter() - started
    return predictions, oddness
