"""One channel's model: the scale, the seasons, the gains and the noise that the smoother runs with."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import boxcox, inv_boxcox

from tab_ncl.monitoring.alarms.smoother import Gains, Inputs, State
from tab_ncl.monitoring.alarms.warm_up import first_state
from tab_ncl.signal.calendar import Season

_FURTHEST = 1e12  # transformed values are clipped to this, so that their squares stay finite
_LARGEST_LOGARITHM = 300  # its exponential is still finite


@dataclass(frozen=True)
class Scale:
    """A Box-Cox transform of (x - zero) / unit. A power below 1 suits a channel whose noise grows with its value.

    Such a channel was never negative in training. Below 0, the transform goes on as a straight line.
    """

    zero: float
    unit: float
    power: float = 1.0

    def transformed(self, x: np.ndarray) -> np.ndarray:
        """Return the channel's values on this scale."""
        if self.power == 1:
            return np.clip((x - self.zero) / self.unit, -_FURTHEST, _FURTHEST)
        curved = boxcox((np.maximum(x, 0) - self.zero) / self.unit, self.power)
        below_zero = np.minimum(x, 0) / self.slope(np.zeros(1))
        return np.clip(curved + below_zero, -_FURTHEST, _FURTHEST)

    def restored(self, y: np.ndarray) -> np.ndarray:
        """Return transformed values in the channel's own units."""
        if self.power == 1:
            return y * self.unit + self.zero
        at_zero = self.transformed(np.zeros(1))
        below = np.minimum(y - at_zero, 0)
        highest = _FURTHEST if self.power else _LARGEST_LOGARITHM
        curved = inv_boxcox(np.clip(y, at_zero, highest), self.power) * self.unit + self.zero
        return np.where(below < 0, below * self.slope(np.zeros(1)), curved)

    def slope(self, x: np.ndarray) -> np.ndarray:
        """Return how many of the channel's own units one transformed unit is, at the values `x`."""
        return self.unit * np.abs((np.maximum(x, 0) - self.zero) / self.unit) ** (1 - self.power)


@dataclass(frozen=True)
class Model:
    """All that is fixed about one smoother.

    Attributes:
        scale: The transform of the values.
        seasons: (2, 2): the duration in steps, and the number of phases, of the shorter and of the longer season. An
            absent season has one phase.
        gains: How fast the smoother learns.
        noise: A factor on the spread, for each phase of the longer season or else of the `noise_duration`.
        usual_spread: The median spread in training.
        noise_duration: In steps: a season that only the noise follows, as a share's does where weekends are quiet.
    """

    scale: Scale
    seasons: np.ndarray
    gains: Gains
    noise: np.ndarray
    usual_spread: float = 0.0
    noise_duration: float = 0.0

    @property
    def periods(self) -> tuple[int, int]:
        """The number of phases in the shorter and in the longer season."""
        return int(self.seasons[0, 1]), int(self.seasons[1, 1])

    @property
    def is_seasonal(self) -> bool:
        return self.periods[1] > 1

    def first_state(self, y: np.ndarray, times: np.ndarray) -> State:
        """Return the smoother's state before the first of the transformed values `y`.

        The first rows show the level and the seasons. They say too little of the errors, so the usual spread is used.
        """
        state = first_state(self.inputs(y, times, 0), self.periods, self.gains.slope > 0)
        return replace(state, spread=max(state.spread, self.usual_spread), baseline_scale=self.usual_spread)

    def inputs(self, y: np.ndarray, times: np.ndarray, patience: int | np.ndarray) -> Inputs:
        """Return what the smoother needs for the transformed values `y` (T,). The rest is as in `Inputs`."""
        short, long = (Season(duration, int(phases)).phase_of(times) for duration, phases in self.seasons)
        noise_phases = long
        if self.noise_duration:
            noise_phases = Season(self.noise_duration, len(self.noise)).phase_of(times)
        noise = self.noise[noise_phases % len(self.noise)]
        return Inputs(y, times, short, long, noise, np.broadcast_to(patience, len(y)))
