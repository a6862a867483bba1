"""One channel's model for the smoother, and choosing it on the training part."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import boxcox, inv_boxcox

from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.smoother import Forecast, Gains, Inputs, State, smooth
from tab_ncl.monitoring.alarms.warm_up import first_state
from tab_ncl.signal.calendar import Season
from tab_ncl.signal.smoothing import centred_mean

_NO_SEASON = Season(1, 1)
_NOISE_PARTS = 24  # of a season, at most: the hours of a day
_LEVEL_PARTS = 6  # of the phases, by how high the season is there
_SEARCH_FREEDOM = 5  # errors are judged as Student's t, so that the faults among them decide little


@dataclass(frozen=True)
class Scale:
    """A Box-Cox transform of (x - zero) / unit. Under a power below 1, the noise grows with the value."""

    zero: float
    unit: float
    power: float = 1.0

    def transformed(self, x: np.ndarray) -> np.ndarray:
        """Below 0, which the training part then never was, it goes on as a straight line."""
        if self.power == 1:
            return np.clip((x - self.zero) / self.unit, -1e12, 1e12)
        curved = boxcox((np.maximum(x, 0) - self.zero) / self.unit, self.power)
        return np.clip(curved + np.minimum(x, 0) / self.slope(np.zeros(1)), -1e12, 1e12)

    def restored(self, y: np.ndarray) -> np.ndarray:
        if self.power == 1:
            return y * self.unit + self.zero
        below = np.minimum(y - (at_zero := self.transformed(np.zeros(1))), 0)
        curved = inv_boxcox(np.clip(y, at_zero, 1e12 if self.power else 300), self.power) * self.unit + self.zero
        return np.where(below < 0, below * self.slope(np.zeros(1)), curved)

    def slope(self, x: np.ndarray) -> np.ndarray:
        """How much of a value one transformed unit is."""
        return self.unit * np.abs((np.maximum(x, 0) - self.zero) / self.unit) ** (1 - self.power)


@dataclass(frozen=True)
class Model:
    scale: Scale
    seasons: np.ndarray
    """(2, 2): the duration in steps, and the phases, of the shorter and the longer season."""
    gains: Gains
    noise: np.ndarray
    """A factor on the spread at each phase of the longer season."""
    usual_spread: float = 0.0

    def first_state(self, y: np.ndarray, times: np.ndarray) -> State:
        """The first rows show the level and the seasons, but say too little of how large the errors get."""
        state = first_state(self.inputs(y, times, 0), self.periods, self.gains.slope > 0)
        return replace(state, spread=max(state.spread, self.usual_spread), calm=self.usual_spread)

    @property
    def periods(self) -> tuple[int, int]:
        return int(self.seasons[0, 1]), int(self.seasons[1, 1])

    def inputs(self, y: np.ndarray, times: np.ndarray, patience: int | np.ndarray) -> Inputs:
        """`y` is transformed, and `times` are in steps since the training part began."""
        short, long = (Season(duration, int(count)).phase_of(times) for duration, count in self.seasons)
        return Inputs(y, times, short, long, self.noise[long % len(self.noise)], np.broadcast_to(patience, len(y)))


class Trial(NamedTuple):
    """A model's run over some rows, from their own first state."""

    model: Model
    rows: Inputs
    forecast: Forecast
    first: State

    @property
    def sizes(self) -> np.ndarray:
        """Of the errors, in spreads."""
        return np.abs(self.rows.values - self.forecast.centre) / self.forecast.spread

    @property
    def warm(self) -> np.ndarray:
        """The rows whose forecasts owe nothing to them."""
        return self.rows.times > self.first.time + self.first.warming


class Search:
    """Tries one choice at a time on the rows `x` (T,), which are NaN where blank."""

    def __init__(self, x: np.ndarray, times: np.ndarray, grid: float, tuned: Parameters) -> None:
        self.x, self.times, self.grid, self.tuned = x, times, grid, tuned
        self.typical, self.judged = float(np.nanmean(np.abs(x))), np.isfinite(x)
        self._first_states: dict[tuple, State] = {}

    def run(self, model: Model, patience: int | None = None) -> Trial:
        smallest = self.tuned.smallest_spread * self.grid / float(model.scale.slope(np.array(self.typical)))
        model = replace(model, gains=replace(model.gains, smallest_spread=smallest))
        rows = model.inputs(model.scale.transformed(self.x), self.times, patience or self.tuned.quick_patience)
        if (key := (model.scale, model.periods, trend := model.gains.slope > 0)) not in self._first_states:
            self._first_states[key] = first_state(rows, model.periods, trend)
        return Trial(
            model, rows, smooth(rows, self._first_states[key], model.gains, self.tuned)[0], self._first_states[key]
        )

    def loss(self, trial: Trial) -> float:
        """The negative log-likelihood of a row, in the channel's own units so that scales can be compared."""
        spread = (trial.forecast.spread * trial.model.scale.slope(self.x))[self.judged]
        sizes = np.minimum(trial.sizes[self.judged], 3 * self.tuned.fault)
        return float(np.mean(np.log(spread) + (_SEARCH_FREEDOM + 1) / 2 * np.log1p(sizes**2 / (_SEARCH_FREEDOM - 2))))

    def unexplained(self, trial: Trial, longest: int) -> float:
        """The mean departure from a level of `longest` rows that each phase's median would leave in a new cycle.

        The smoothers cannot tell: one that follows quickly forecasts well without any season.
        """
        x = pd.Series(self.x - centred_mean(self.x, longest))
        by_phase = x.groupby(trial.rows.long_phases)
        cycles = by_phase.transform("count").median()
        return float((x - by_phase.transform("median")).abs().mean() * np.sqrt((cycles + 1) / max(cycles - 1, 1)))

    def best(self, so_far: Trial, models: list[Model]) -> Trial:
        return min([so_far, *map(self.run, models)], key=self.loss)

    def choose(self, linear: Scale, seasons: list[Season], by_calendar: bool) -> Model:
        """`seasons` are in steps. If `by_calendar`, the channel may have a trend even without one of them."""
        tuned, plain = self.tuned, np.array([_NO_SEASON] * 2)
        start = Model(linear, plain, Gains(*tuned.first_gains, tuned.spread_rows), np.ones(1))
        zero, powers = (
            -max(tuned.offset * self.typical, tuned.count_offset * self.grid),
            tuned.powers if np.nanmin(self.x) >= 0 else (),
        )
        layouts = [np.array([_NO_SEASON, *seasons[:count]][-2:]) for count in range(1, len(seasons) + 1)]
        trials = [self.run(replace(start, seasons=layout)) for layout in (plain, *layouts)]
        if (self.judged & trials[-1].warm).any():
            self.judged &= trials[-1].warm
        nimble = replace(start.gains, level=tuned.level_gains[-1])  # a smooth series shows its seasons only to this
        trials = [self.best(each, [replace(each.model, gains=nimble)]) for each in trials]
        trial, longest = trials[0], trials[-1].model.periods[1]
        for richer in trials[1:]:
            likelier = self.loss(richer) < self.loss(trial) - tuned.season_margin
            left = (self.unexplained(richer, longest) + 1e-300) / (self.unexplained(trial, longest) + 1e-300)
            if left < tuned.season_explains or (likelier and (by_calendar or left < 1)):
                trial = richer
        seasonal = trial is not trials[0]
        choices: dict[str, tuple] = {"level": tuned.level_gains, "season": tuned.season_gains * seasonal}
        if seasonal or by_calendar:
            models = (replace(trial.model, scale=Scale(zero, self.typical - zero, power)) for power in powers)
            curved = min(map(self.run, models), key=self.loss, default=trial)
            trial = curved if self.loss(curved) < self.loss(trial) + tuned.season_margin else trial
            choices["slope"] = tuned.slope_gains
        else:
            trial = self.run(replace(start, gains=replace(start.gains, slope=0.0)))
        for name, values in choices.items():
            model = trial.model
            others = [value for value in values if value != getattr(model.gains, name)]
            trial = self.best(trial, [replace(model, gains=replace(model.gains, **{name: value})) for value in others])
        return self.with_noise(trial)

    def with_noise(self, trial: Trial) -> Model:
        """The mean error by hour, weekday and expected value, where chance or one fault cannot explain it."""
        (short, long), known = trial.model.periods, np.isfinite(self.x) & (trial.warm | (trial.warm.mean() < 0.5))
        model = replace(trial.model, usual_spread=float(np.median(trial.forecast.spread)))
        if long == 1:
            return model
        sizes, phases, noise = trial.sizes[known], np.arange(long), np.ones(long)
        at, day = trial.rows.long_phases[known], short if short > 1 else long
        heights = np.bincount(at, trial.forecast.centre[known], long) / np.maximum(np.bincount(at, None, long), 1)
        groupings = [phases % day * min(day, _NOISE_PARTS) // day, phases // day]
        groupings += [heights.argsort().argsort() * _LEVEL_PARTS // long] * (short > 1)
        for groups in groupings:
            part, count = groups[at], groups.max() + 1
            rows = np.maximum(np.bincount(part, minlength=count), 1)
            usual = np.array([np.median(sizes[part == n]) if (part == n).any() else 0 for n in range(count)])
            means = np.bincount(part, np.minimum(sizes, 4 * np.maximum(usual, np.median(sizes))[part]), count) / rows
            logs = np.log(np.maximum(means, 0.2 * np.median(means) + 1e-9))
            logs -= np.median(logs)
            factors = np.exp(logs * np.maximum(1 - self.tuned.noise_evidence / (rows * logs**2 + 1e-9), 0))
            sizes, noise = sizes / factors[part], noise * factors[groups]
        return replace(model, noise=noise)
