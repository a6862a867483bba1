"""One channel's model for the smoother, and choosing it on the training part."""

from dataclasses import dataclass, replace
from functools import cached_property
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
_CLIPPED_ERROR = 4  # times the usual error: a larger one counts no further
_RECURRING, _ROWS_FOR_A_TAIL = 2, 20  # an error that a group of this many rows has this often is part of its noise
_TAIL_ERROR = 3  # times the mean error, which one normal error in 20 does not reach
_UNEVEN_NOISE, _NOISE_PASSES = 3, 3  # noise that differs by this factor is measured that many times more
_QUIET_QUANTILE = 0.25  # of the phases' noise, which counts as ordinary
_WEEKDAYS = 7
_OFTEN_AT_A_LIMIT, _MOSTLY_AT_A_LIMIT = 0.05, 0.6  # shares of the rows
_QUIETEST = 0.2  # of the usual group's noise, which no group is believed to be under
_SEARCH_FREEDOM = 5  # errors are judged as Student's t, so that the faults among them decide little


@dataclass(frozen=True)
class Scale:
    """A Box-Cox transform of (x - zero) / unit. Under a power below 1, the noise grows with the value."""

    zero: float
    unit: float
    power: float = 1.0

    def transformed(self, x: np.ndarray) -> np.ndarray:
        """Return the values on this scale.

        Below 0, which the training part then never was, it goes on as a straight line.
        """
        if self.power == 1:
            return np.clip((x - self.zero) / self.unit, -1e12, 1e12)
        curved = boxcox((np.maximum(x, 0) - self.zero) / self.unit, self.power)
        return np.clip(curved + np.minimum(x, 0) / self.slope(np.zeros(1)), -1e12, 1e12)

    def restored(self, y: np.ndarray) -> np.ndarray:
        if self.power == 1:
            return y * self.unit + self.zero
        at_zero = self.transformed(np.zeros(1))
        below = np.minimum(y - at_zero, 0)
        curved = inv_boxcox(np.clip(y, at_zero, 1e12 if self.power else 300), self.power) * self.unit + self.zero
        return np.where(below < 0, below * self.slope(np.zeros(1)), curved)

    def slope(self, x: np.ndarray) -> np.ndarray:
        """Return how much of a value one transformed unit is."""
        return self.unit * np.abs((np.maximum(x, 0) - self.zero) / self.unit) ** (1 - self.power)


@dataclass(frozen=True)
class Model:
    scale: Scale
    seasons: np.ndarray
    """(2, 2): the duration in steps, and the phases, of the shorter and the longer season."""
    gains: Gains
    noise: np.ndarray
    """A factor on the spread at each phase of the longer season or, without one, of the `noise_duration`."""
    usual_spread: float = 0.0
    noise_duration: float = 0.0
    """In steps: a season that only the noise follows, as that of a share does where weekends are quiet."""

    def first_state(self, y: np.ndarray, times: np.ndarray) -> State:
        """Return the smoother's state before the first row.

        The first rows show the level and the seasons, but say too little of how large the errors get.
        """
        state = first_state(self.inputs(y, times, 0), self.periods, self.gains.slope > 0)
        return replace(state, spread=max(state.spread, self.usual_spread), baseline_scale=self.usual_spread)

    @property
    def periods(self) -> tuple[int, int]:
        return int(self.seasons[0, 1]), int(self.seasons[1, 1])

    def inputs(self, y: np.ndarray, times: np.ndarray, patience: int | np.ndarray) -> Inputs:
        """Return what the smoother needs for each row.

        `y` is transformed, and `times` are in steps since the training part began.
        """
        short, long = (Season(duration, int(count)).phase_of(times) for duration, count in self.seasons)
        phases = Season(self.noise_duration, len(self.noise)).phase_of(times) if self.noise_duration else long
        return Inputs(y, times, short, long, self.noise[phases % len(self.noise)], np.broadcast_to(patience, len(y)))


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

    def __init__(self, x: np.ndarray, times: np.ndarray, grid: float, params: Parameters) -> None:
        self.x = x
        self.times = times
        self.grid = grid
        self.params = params
        self.typical = float(np.nanmean(np.abs(x)))
        self.judged = np.isfinite(x)
        self._first_states: dict[tuple, State] = {}

    def run(self, model: Model, patience: int | None = None) -> Trial:
        smallest = self.params.smallest_spread * self.grid / float(model.scale.slope(np.array(self.typical)))
        model = replace(model, gains=replace(model.gains, smallest_spread=smallest))
        rows = model.inputs(model.scale.transformed(self.x), self.times, patience or self.params.quick_patience)
        trend = model.gains.slope > 0
        key = (model.scale, model.periods, trend)
        if key not in self._first_states:
            self._first_states[key] = first_state(rows, model.periods, trend)
        return Trial(
            model, rows, smooth(rows, self._first_states[key], model.gains, self.params)[0], self._first_states[key]
        )

    def loss(self, trial: Trial) -> float:
        """Return the negative log-likelihood of a row, in the channel's own units so that scales can be compared."""
        spread = (trial.forecast.spread * trial.model.scale.slope(self.x))[self.judged]
        sizes = np.minimum(trial.sizes[self.judged], 3 * self.params.fault)
        return float(np.mean(np.log(spread) + (_SEARCH_FREEDOM + 1) / 2 * np.log1p(sizes**2 / (_SEARCH_FREEDOM - 2))))

    def unexplained(self, trial: Trial, longest: int) -> float:
        """Return the mean departure from a level of `longest` rows that each phase's median would leave in a new cycle.

        The smoothers cannot tell: one that follows quickly forecasts well without any season.
        """
        x = pd.Series(self.x - centred_mean(self.x, longest))
        by_phase = x.groupby(trial.rows.long_phases)
        cycles = by_phase.transform("count").median()
        return float((x - by_phase.transform("median")).abs().mean() * np.sqrt((cycles + 1) / max(cycles - 1, 1)))

    def best(self, so_far: Trial, models: list[Model]) -> Trial:
        return min([so_far, *map(self.run, models)], key=self.loss)

    def choose(self, linear: Scale, seasons: list[Season], by_calendar: bool) -> Model:
        """Return the model that forecasts best.

        `seasons` are in steps. If `by_calendar`, the channel may have a trend even without one of them.
        """
        params = self.params
        plain = np.array([_NO_SEASON] * 2)
        start = Model(linear, plain, Gains(*params.first_gains, params.spread_rows), np.ones(1))
        zero = -max(params.offset * self.typical, params.count_offset * self.grid)
        powers = params.powers if np.nanmin(self.x) >= 0 and not self.is_a_share_of_few else ()
        layouts = [np.array([_NO_SEASON, *seasons[:count]][-2:]) for count in range(1, len(seasons) + 1)]
        trials = [self.run(replace(start, seasons=layout)) for layout in (plain, *layouts)]
        if (self.judged & trials[-1].warm).any():
            self.judged &= trials[-1].warm
        nimble = replace(start.gains, level=params.level_gains[-1])  # a smooth series shows its seasons only to this
        trials = [self.best(each, [replace(each.model, gains=nimble)]) for each in trials]
        trial = trials[0]
        longest = trials[-1].model.periods[1]
        for richer in trials[1:]:
            likelier = self.loss(richer) < self.loss(trial) - params.season_margin
            left = (self.unexplained(richer, longest) + 1e-300) / (self.unexplained(trial, longest) + 1e-300)
            if left < params.season_explains or (likelier and (by_calendar or left < 1)):
                trial = richer
        seasonal = trial is not trials[0]
        choices: dict[str, tuple] = {"level": params.level_gains, "season": params.season_gains if seasonal else ()}
        if seasonal or by_calendar:
            models = (replace(trial.model, scale=Scale(zero, self.typical - zero, power)) for power in powers)
            curved = min(map(self.run, models), key=self.loss, default=trial)
            trial = curved if self.loss(curved) < self.loss(trial) + params.season_margin else trial
            choices["slope"] = params.slope_gains
        else:
            trial = self.run(replace(start, gains=replace(start.gains, slope=0.0)))
        for name, values in choices.items():
            model = trial.model
            others = [value for value in values if value != getattr(model.gains, name)]
            trial = self.best(trial, [replace(model, gains=replace(model.gains, **{name: value})) for value in others])
        if self.is_a_share_of_few and seasons and not seasonal:
            duration, phases = seasons[0]
            trial = trial._replace(model=replace(trial.model, noise=np.ones(phases), noise_duration=duration))
        return self.with_noise(trial)

    def _at_a_limit(self) -> np.ndarray:
        """Return the rows that are 0, or those at the whole of a share (1 or 100) if they are more."""
        whole = 1 if np.nanmax(self.x) <= 1 else 100
        return max(self.x == 0, self.x == whole, key=np.count_nonzero)

    @cached_property
    def is_a_share_of_few(self) -> bool:
        """Whether it is a share that is often exactly at a limit, as errors among a few requests are.

        A logarithm would set those rows far apart, and its noise differs by the hour far more than a count's does.
        """
        known = self.x[np.isfinite(self.x)]
        is_a_share = known.min() >= 0 and known.max() <= 100 and (known % 1).any()
        return bool(is_a_share and self._at_a_limit().sum() > _OFTEN_AT_A_LIMIT * len(known))

    def with_noise(self, trial: Trial, patience: int | None = None) -> Model:
        """Return the trial's model with the noise of each hour, weekday and expected value.

        A share's errors in very noisy hours mislead the level, and so inflate the others. The noise is then measured
        again, with a smoother that gives those hours little weight.
        """
        model = self._with_measured_noise(trial)
        if not self.is_a_share_of_few or model.noise.max() < _UNEVEN_NOISE * model.noise.min():
            return model
        for _ in range(_NOISE_PASSES):
            model = replace(model, noise=model.noise / np.quantile(model.noise, _QUIET_QUANTILE))
            model = self._with_measured_noise(self.run(model, patience))
        return model

    def _with_measured_noise(self, trial: Trial) -> Model:
        """Correct the model's noise by the trial's errors, where chance or one fault cannot explain them."""
        model = replace(trial.model, usual_spread=float(np.median(trial.forecast.spread / trial.rows.noise)))
        short, long = model.periods
        known = np.isfinite(self.x) & (trial.warm | (trial.warm.mean() < 0.5))
        at = trial.rows.long_phases[known]
        if model.noise_duration:
            long = len(model.noise)
            at = Season(model.noise_duration, long).phase_of(self.times[known])
        if long == 1:
            return model
        sizes = trial.sizes[known]
        phases = np.arange(long)
        noise = np.ones(long) * model.noise
        day = short if short > 1 else long
        parts = phases % day * min(day, _NOISE_PARTS) // day
        groupings = [parts, phases // day]
        if self.is_a_share_of_few:
            # Parts that mostly rest at a limit have too few errors each, so they are measured together.
            at_a_limit = np.bincount(parts[at], self._at_a_limit()[known], parts.max() + 1)
            is_sparse = at_a_limit > _MOSTLY_AT_A_LIMIT * np.bincount(parts[at], None, parts.max() + 1)
            groupings[0] = np.where(is_sparse[parts], parts.max() + 1, parts)
            if long == _WEEKDAYS:
                groupings.insert(0, _weekend(sizes, at))
        if short > 1:
            seen = np.unique(at)
            heights = np.bincount(at, trial.forecast.centre[known])[seen] / np.bincount(at)[seen]
            by_height = np.zeros(long, int)
            by_height[seen] = heights.argsort().argsort() * _LEVEL_PARTS // len(seen)
            groupings.append(by_height)
        for groups in groupings:
            factors = self._noise_factors(sizes, groups[at], groups.max() + 1)
            sizes = sizes / factors[groups[at]]
            noise = noise * factors[groups]
        return replace(model, noise=noise)

    def _noise_factors(self, sizes: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """Return how large each group's errors are against the usual group's. One without rows, as when shut, has 1."""
        rows = np.bincount(groups, minlength=count)
        means = np.zeros(count)
        overall = np.median(sizes)
        for group in np.flatnonzero(rows):
            own = np.sort(sizes[groups == group])
            means[group] = np.minimum(own, _CLIPPED_ERROR * max(np.median(own), overall)).mean()
            if self.is_a_share_of_few and len(own) >= _ROWS_FOR_A_TAIL:
                # A share of few requests is mostly exact, and now and then far off. Its mean error hides that.
                rank = max(_RECURRING, len(own) // _ROWS_FOR_A_TAIL)
                means[group] = max(means[group], own[-rank] / _TAIL_ERROR)
        logs = np.log(np.maximum(means, _QUIETEST * np.median(means[rows > 0]) + 1e-9))
        logs -= np.quantile(logs[rows > 0], 0.5, method="lower" if self.is_a_share_of_few else "linear")
        shown = np.maximum(1 - self.params.noise_evidence / (rows * logs**2 + 1e-9), 0)
        return np.exp(logs * shown)


def _weekend(sizes: np.ndarray, weekdays: np.ndarray) -> np.ndarray:
    """Return 1 for the two days running whose errors are largest, and 0 for the other five."""
    means = np.bincount(weekdays, np.minimum(sizes, _CLIPPED_ERROR), _WEEKDAYS) / np.maximum(
        np.bincount(weekdays, None, _WEEKDAYS), 1
    )
    first = int(np.argmax(means + np.roll(means, -1)))
    return np.roll([1, 1, 0, 0, 0, 0, 0], first)
