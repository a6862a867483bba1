"""Lasting faults, measured against the training part alone: a z-score is bounded if a fault fills the span."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter1d

from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.span import Span
from tab_ncl.signal.events import runs
from tab_ncl.signal.periods import period_of

_FEWEST_WIDTHS, _FEWEST_CYCLES = 8, 4  # that the training part must hold, to show how a mean moves
_LEAST_MOVE = 0.025  # that a mean is allowed, however exactly the training part repeats itself


@dataclass(frozen=True)
class Remoteness:
    """Of one sensor, for the wanted rows."""

    beyond: np.ndarray
    """How many training ranges it stays beyond that range."""
    step: np.ndarray
    """The height of a step that still holds, over training's largest. A healthy sensor may drift as far, but slowly."""

    @classmethod
    def of(cls, x: np.ndarray, novelty: np.ndarray, span: Span, keeps_level: bool, tuned: Parameters) -> "Remoteness":
        """`novelty` is the distance of each row's short windows from the training part, as a z-score."""
        train, moves = x[span.training], np.abs(np.diff(x, prepend=x[0]))
        width, period = max(min(tuned.lengths[1], len(train) // _FEWEST_WIDTHS), tuned.shortest), period_of(train)[0]
        if 0 < _FEWEST_CYCLES * period <= len(train):
            width = max(round(width / period), 1) * period
        # Noise that dies down stays among the training windows, so it is no novelty.
        finest = tuned.finest_texture * moves[span.training].mean() + _LEAST_MOVE**2
        calm = -np.log(uniform_filter1d(moves, tuned.lengths[0]).clip(0) + finest)
        signals = [novelty, calm, *([x, -x] * bool(keeps_level))]
        step = np.max([_held_rises(each, span.training, width, tuned)[span.wanted] for each in signals], 0)
        beyond = np.abs(x[span.wanted] - (train.min() + train.max()) / 2) / max(np.ptp(train), 1) - 0.5
        stay = tuned.lengths[0] if len(beyond) >= tuned.lengths[0] else 1  # among so few rows, a lone one counts
        return cls(grey_opening(np.maximum(beyond, 0) * keeps_level, stay), step)

    def scores(self, tuned: Parameters) -> np.ndarray:
        if len(self.beyond) < tuned.lengths[0]:  # fewer rows than a window have no other evidence
            return np.log1p(self.beyond)
        size = np.maximum(self.beyond, (self.step - tuned.least_step) / (tuned.blatant_step - tuned.least_step))
        return tuned.remoteness * np.minimum(size, 1) ** 2  # bounded, so that a fault on a new level still stands out


def _held_rises(signal: np.ndarray, training: slice, width: int, tuned: Parameters) -> np.ndarray:
    """The height of each rise of the moving mean above all of training's, for as long as half of it holds."""
    heights, mean = np.zeros(len(signal)), uniform_filter1d(signal, width)
    if len(mean[training]) < _FEWEST_CYCLES * width:
        return heights
    usual = mean[training][width // 2 : -width // 2 - min(width, tuned.lengths[0])]  # clear of later rows' windows
    largest, highest = max(np.abs(usual[width:] - usual[:-width]).max(), _LEAST_MOVE), usual.max()
    before, after = np.maximum(mean[:-width], (usual.min() + highest) / 2), mean[width:]  # a recovery is no rise
    rises, median = (after - before) / largest, np.median(signal[training])
    for start, end in zip(*runs((rises > tuned.least_step) & (after > highest)), strict=True):
        at = start + rises[start:end].argmax()
        half = (after[at] - before[at]) / 2
        away = mean[at:] > max(before[at] + half, highest)
        first = away.argmax()
        held = slice(at + first, at + first + np.append(away[first:], False).argmin())
        # One spike raises the mean for a short while. Many keep it up, but leave the median where it was.
        if held.stop - held.start >= 2 * width + tuned.lengths[0] and np.median(signal[held]) > median + half:
            heights[held] = np.maximum(heights[held], rises[at])
    return heights
