"""Single rows that miss their neighbours: rare ones, and spikes so dense that they match each other in any window."""

import math
from dataclasses import dataclass

import numpy as np

from tab_ncl.detectors.rows import Reach
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.rule import passes
from tab_ncl.signal.periods import period_of
from tab_ncl.signal.residuals import (
    CYCLES,
    LOCAL_LEVEL,
    SIDE,
    fit_neighbours,
    from_cycles,
    from_median,
    from_neighbours,
)

_ROUNDING = 1e-3  # a smaller miss
_FEWEST_GAPS = 12  # around spikes, that can be told from a rhythm


@dataclass(frozen=True)
class Points:
    taps: np.ndarray
    period: int
    """0 if the cycles are too unsteady to predict from."""
    limits: np.ndarray
    """The usual size, at most, of each kind of miss."""
    calm: float
    spikiness: float
    """From 0 to 1: how clearly the series is a calm one with spikes scattered over it."""

    @classmethod
    def of(
        cls, x: np.ndarray, pieces: tuple[slice, ...], tuned: Parameters, cycles: bool
    ) -> "tuple[Points, np.ndarray]":
        """And the misses of `x`."""
        (period, steadiness), taps = period_of(x) if cycles else (0, 0), fit_neighbours(x)
        period *= period >= SIDE and steadiness > tuned.steady_period and (CYCLES + 2) * period <= len(x)
        misses = np.hstack([misses_of(x[piece], taps, period, tuned.live) for piece in pieces])
        limits = np.quantile(misses, tuned.usual_miss, 1) + _ROUNDING
        calm = float(np.quantile(misses[0], 0.75))
        return cls(taps, period, limits, calm + _ROUNDING, _spikiness(x, misses[0], calm, limits[0], tuned)), misses

    def terms(self, misses: np.ndarray, tuned: Parameters) -> dict[str, np.ndarray]:
        """The logarithm of how many times a miss exceeds its limit."""
        found = {"points": tuned.points * np.log(np.maximum(misses / self.limits[:, None], 1)).mean(0)}
        return found | ({"spikes": self.spikiness * np.log1p(misses[0] / self.calm)} if self.spikiness else {})

    @property
    def reach(self) -> Reach:
        return Reach(CYCLES * self.period + LOCAL_LEVEL + SIDE, LOCAL_LEVEL // 2 + 1)


def misses_of(x: np.ndarray, taps: np.ndarray, period: int, causal: bool) -> np.ndarray:
    """(kinds, T). A spike spoils the regression for its neighbours too, but not their median, so the smaller counts."""
    near = np.minimum(from_neighbours(x, taps), from_median(x))
    if not period:
        return near[None]
    return np.array([near, from_cycles(x, period, causal) if len(x) > (CYCLES + 1) * period * (not causal) else near])


def _spikiness(x: np.ndarray, misses: np.ndarray, calm: float, high: float, tuned: Parameters) -> float:
    spiked = misses > tuned.spike_size * calm
    # From end to end, since noise in one part of a series that is calm elsewhere is no scatter of spikes.
    gaps = np.diff(np.flatnonzero(spiked[1:] & ~spiked[:-1]), prepend=0, append=len(x))
    # In a channel that mostly stands still, every move would be a spike; in a smooth one, none matters.
    if calm < _ROUNDING**3 or len(gaps) < _FEWEST_GAPS or 10 * misses.std() <= x.std():
        return 0.0
    return math.prod(
        (
            passes(high / calm, tuned.spike_height),
            max(
                1 - passes(misses.max() / high, tuned.spike_excess), passes(misses.std() / x.std(), tuned.spike_weight)
            ),
            1 - passes(spiked.mean(), tuned.spike_share),
            1 - passes(abs(gaps.std() / gaps.mean() - 1), tuned.spike_scatter),  # heartbeats vary less, and bursts more
        )
    )
