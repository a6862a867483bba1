"""Choosing one channel's model on its training part."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tab_ncl.monitoring.alarms.model import Model, Scale
from tab_ncl.monitoring.alarms.noise import noise_factors
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.smoother import Forecast, Gains, Inputs, State, smooth
from tab_ncl.monitoring.alarms.warm_up import first_state
from tab_ncl.signal.calendar import Season
from tab_ncl.signal.smoothing import centred_mean

_NO_SEASON = Season(1, 1)
_SEARCH_FREEDOM = 5  # errors are judged as Student's t, so that the faults among them decide little
_OFTEN_AT_A_LIMIT = 0.05  # of a share's rows
_UNEVEN_NOISE = 3  # a share's noise that differs by this factor is measured again,
_NOISE_PASSES = 3  # this many times
_QUIET_QUANTILE = 0.25  # of the phases' noise, which then counts as ordinary


class Trial(NamedTuple):
    """A `model`'s run over some `rows`: its `forecast`, from the state `first` that those rows themselves gave."""

    model: Model
    rows: Inputs
    forecast: Forecast
    first: State

    @property
    def sizes(self) -> np.ndarray:
        """The sizes of the errors, in spreads."""
        return np.abs(self.rows.values - self.forecast.centre) / self.forecast.spread

    @property
    def warm(self) -> np.ndarray:
        """The rows after those that the first state was fitted on, whose forecasts are therefore true ones."""
        return self.rows.times > self.first.time + self.first.warming


class Search:
    """Settles one part of the model at a time: the seasons, the scale, each gain, and then the noise.

    Attributes:
        x: (T,): the values, which are NaN where blank.
        times: (T,): their times, in steps.
        resolution: The smallest change of value that is no rounding.
        typical: The mean size of the values.
        judged: (T,): the rows that models are compared on.
    """

    def __init__(self, x: np.ndarray, times: np.ndarray, resolution: float, params: Parameters) -> None:
        self.x = x
        self.times = times
        self.resolution = resolution
        self.params = params
        self.typical = float(np.nanmean(np.abs(x)))
        self.judged = np.isfinite(x)
        self._first_states: dict[tuple, State] = {}

    def choose(self, linear: Scale, seasons: list[Season], slow_rows: bool) -> Model:
        """Return the model that forecasts the next row best.

        Args:
            linear: The scale to start from.
            seasons: Those that may be used, in steps, shortest first.
            slow_rows: Whether rows are a day or more apart. Only those may have a trend or a curved scale without
                having a season.
        """
        params = self.params
        gains = Gains(*params.first_gains, params.spread_rows)
        start = Model(linear, np.array([_NO_SEASON, _NO_SEASON]), gains, np.ones(1))
        trial = self._with_best_seasons(start, seasons, slow_rows)
        is_seasonal = trial.model.is_seasonal
        if is_seasonal or slow_rows:
            trial = self._with_best_scale(trial)
        else:
            trial = self.run(replace(start, gains=replace(gains, slope=0.0)))

        trial = self._with_best_gain(trial, "level", params.level_gains)
        if is_seasonal:
            trial = self._with_best_gain(trial, "season", params.season_gains)
        if is_seasonal or slow_rows:
            trial = self._with_best_gain(trial, "slope", params.slope_gains)

        if self.is_a_share_of_few and seasons and not is_seasonal:
            duration, phases = seasons[0]
            trial = trial._replace(model=replace(trial.model, noise=np.ones(phases), noise_duration=duration))
        return self.with_noise(trial)

    def run(self, model: Model, patience: int | None = None) -> Trial:
        """Run the smoother with that model. Its `patience` is the quick smoother's, unless another is given."""
        smallest = self.params.smallest_spread * self.resolution / float(model.scale.slope(np.array(self.typical)))
        model = replace(model, gains=replace(model.gains, smallest_spread=smallest))
        rows = model.inputs(model.scale.transformed(self.x), self.times, patience or self.params.quick_patience)
        has_trend = model.gains.slope > 0
        key = (model.scale, model.periods, has_trend)
        if key not in self._first_states:
            self._first_states[key] = first_state(rows, model.periods, has_trend)
        first = self._first_states[key]
        forecast, _ = smooth(rows, first, model.gains, self.params)
        return Trial(model, rows, forecast, first)

    def _loss(self, trial: Trial) -> float:
        """Return the negative log-likelihood of a row, in the channel's own units so that scales can be compared."""
        spread = (trial.forecast.spread * trial.model.scale.slope(self.x))[self.judged]
        sizes = np.minimum(trial.sizes[self.judged], 3 * self.params.fault)
        return float(np.mean(np.log(spread) + (_SEARCH_FREEDOM + 1) / 2 * np.log1p(sizes**2 / (_SEARCH_FREEDOM - 2))))

    def _unexplained(self, trial: Trial, level_rows: int) -> float:
        """Return the mean departure from a slow level that the trial's season would leave in a new cycle.

        The loss cannot show this, because a smoother that follows quickly forecasts well without any season.
        """
        departures = pd.Series(self.x - centred_mean(self.x, level_rows))
        by_phase = departures.groupby(trial.rows.long_phases)
        cycles = by_phase.transform("count").median()
        in_sample = (departures - by_phase.transform("median")).abs().mean()
        return float(in_sample * np.sqrt((cycles + 1) / max(cycles - 1, 1))) + 1e-300

    def _with_best_seasons(self, start: Model, seasons: list[Season], slow_rows: bool) -> Trial:
        """Try no season, then the shortest, then both. A further season is kept only if it earns its place."""
        params = self.params
        trials = [self.run(start)]
        for shorter, longer in zip([_NO_SEASON, *seasons], seasons, strict=False):
            trials.append(self.run(replace(start, seasons=np.array([shorter, longer]))))
        if (self.judged & trials[-1].warm).any():
            self.judged &= trials[-1].warm
        # A smooth series shows its seasons only to a level that follows at once.
        trials = [self._with_best_gain(trial, "level", params.level_gains[-1:]) for trial in trials]

        best, *richer_trials = trials
        _, longest = trials[-1].model.periods
        for richer in richer_trials:
            is_likelier = self._loss(richer) < self._loss(best) - params.season_margin
            share_left = self._unexplained(richer, longest) / self._unexplained(best, longest)
            if share_left < params.season_explains or (is_likelier and (slow_rows or share_left < 1)):
                best = richer
        return best

    def _with_best_scale(self, linear: Trial) -> Trial:
        """Try the curved scales on a channel that is never negative. One is taken unless it is clearly worse."""
        params = self.params
        if np.nanmin(self.x) < 0 or self.is_a_share_of_few:
            return linear
        zero = -max(params.offset * self.typical, params.count_offset * self.resolution)
        scales = [Scale(zero, self.typical - zero, power) for power in params.powers]
        curved = min((self.run(replace(linear.model, scale=scale)) for scale in scales), key=self._loss)
        if self._loss(curved) < self._loss(linear) + params.season_margin:
            return curved
        return linear

    def _with_best_gain(self, trial: Trial, gain: str, values: tuple[float, ...]) -> Trial:
        """Try those `values` of the `level`'s, the `season`'s or the `slope`'s gain, and return the best trial."""
        model = trial.model
        trials = [trial]
        for value in values:
            if value != getattr(model.gains, gain):
                trials.append(self.run(replace(model, gains=replace(model.gains, **{gain: value}))))  # type: ignore[arg-type]
        return min(trials, key=self._loss)

    def _at_a_limit(self) -> np.ndarray:
        """Return the rows that are 0, or those at the whole of a share (1 or 100) if they are more."""
        whole = 1 if np.nanmax(self.x) <= 1 else 100
        return max(self.x == 0, self.x == whole, key=np.count_nonzero)

    @cached_property
    def is_a_share_of_few(self) -> bool:
        """Whether the channel is a share that is often exactly at a limit, as errors among a few requests are.

        A logarithm would set those rows far apart, and the noise differs by the hour far more than a count's does.
        """
        known = self.x[np.isfinite(self.x)]
        is_a_share = known.min() >= 0 and known.max() <= 100 and (known % 1).any()
        return bool(is_a_share and self._at_a_limit().sum() > _OFTEN_AT_A_LIMIT * len(known))

    def with_noise(self, trial: Trial, patience: int | None = None) -> Model:
        """Return the trial's model with the noise of each hour, weekday and expected value.

        A share's errors in very noisy hours mislead the level, and so inflate the others. The noise is then measured
        again, with a smoother of that `patience` which gives those hours little weight.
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
        used = np.isfinite(self.x)
        if trial.warm.mean() >= 0.5:  # otherwise there are too few warm rows to do without the others
            used &= trial.warm
        short, long = model.periods
        phases = trial.rows.long_phases[used]
        if model.noise_duration:
            long = len(model.noise)
            phases = Season(model.noise_duration, long).phase_of(self.times[used])
        if long == 1:
            return model

        at_a_limit = self._at_a_limit()[used] if self.is_a_share_of_few else None
        centres = trial.forecast.centre[used]
        noise = model.noise
        for factors in noise_factors(trial.sizes[used], phases, centres, (short, long), at_a_limit, self.params):
            noise = noise * factors
        return replace(model, noise=noise)
