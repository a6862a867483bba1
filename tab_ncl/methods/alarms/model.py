"""One channel's model for the smoother: choosing it on the training part, and how rare each size of error is."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, ndtr, stdtr, stdtrit

from tab_ncl.detectors.tails import Tail
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.methods.alarms.smoother import Forecast, Gains, Rows, State, smooth
from tab_ncl.methods.alarms.warm_up import first_state
from tab_ncl.metrics.events import runs
from tab_ncl.signal.calendar import Season

SIZES = np.append(0, np.geomspace(0.05, 1e6, 400))
"""Of errors, in spreads: the points at which a rarity is tabulated."""
_NO_SEASON = Season(1, 1)
_NOISE_PARTS = 24  # of a season, at most: the hours of a day
_SEARCH_FREEDOM = 5  # errors are judged as Student's t, so that the faults among them decide little


@dataclass(frozen=True)
class Model:
    centre: float
    unit: float
    bend: float
    """Values well above this count by their logarithm, so that seasons multiply. 0 if they add."""
    seasons: np.ndarray
    """(2, 2): the duration in steps, and the phases, of the shorter and the longer season."""
    gains: Gains
    noise: list[np.ndarray]
    """For each of those seasons, a factor on the spread in each of a few equal parts of it."""

    def bent(self, x: np.ndarray) -> np.ndarray:
        return np.arcsinh(x / self.bend) if self.bend else np.clip((x - self.centre) / self.unit, -1e12, 1e12)

    def straight(self, y: np.ndarray) -> np.ndarray:
        return np.sinh(np.clip(y, -300, 300)) * self.bend if self.bend else y * self.unit + self.centre

    def stretch(self, x: np.ndarray) -> np.ndarray:
        """How much of a value one bent unit is."""
        return np.hypot(x, self.bend) if self.bend else np.full(np.shape(x), self.unit)

    @property
    def periods(self) -> tuple[int, int]:
        return int(self.seasons[0, 1]), int(self.seasons[1, 1])

    def rows(self, x: np.ndarray, times: np.ndarray, patience: int | np.ndarray) -> Rows:
        """`times` are in steps since the training part began."""
        phases = [Season(duration, int(count)).phase_of(times) for duration, count in self.seasons]
        noise = [each[phase * len(each) // n] for each, phase, n in zip(self.noise, phases, self.periods, strict=True)]
        return Rows(self.bent(x), times, phases[0], phases[1], noise[0] * noise[1], np.broadcast_to(patience, len(x)))


class Trial(NamedTuple):
    """A model's run over some rows, from their own first state."""

    model: Model
    rows: Rows
    forecast: Forecast
    states: tuple[State, State]

    @property
    def sizes(self) -> np.ndarray:
        """Of the errors, in spreads."""
        return np.abs(self.rows.values - self.forecast.centre) / self.forecast.spread

    @property
    def warm(self) -> np.ndarray:
        """The rows whose forecasts owe nothing to them."""
        return self.rows.times > self.states[0].time + self.states[0].warming


class Search:
    """Tries one choice at a time on the rows `x` (T,), which are NaN where blank."""

    def __init__(self, x: np.ndarray, times: np.ndarray, grid: float, patience: int, given: Parameters) -> None:
        self.x, self.times, self.grid, self.patience, self.given = x, times, grid, patience, given
        self.typical = float(np.nanmedian(np.abs(x)))
        self.judged = np.isfinite(x)
        self._first_states: dict[tuple, State] = {}

    def run(self, model: Model) -> Trial:
        smallest = self.given.smallest_spread * self.grid / float(model.stretch(np.array(self.typical)))
        model = replace(model, gains=replace(model.gains, smallest_spread=smallest))
        rows, trend = model.rows(self.x, self.times, self.patience), model.gains.slope > 0
        if (key := (model.bend, model.periods, trend)) not in self._first_states:
            self._first_states[key] = first_state(rows, model.periods, trend)
        forecast, last = smooth(rows, self._first_states[key], model.gains, self.given)
        return Trial(model, rows, forecast, (self._first_states[key], last))

    def loss(self, trial: Trial) -> float:
        """The negative log-likelihood of a row, in the channel's own units so that bends can be compared."""
        spread = (trial.forecast.spread * trial.model.stretch(self.x))[self.judged]
        sizes = np.minimum(trial.sizes[self.judged], 3 * self.given.fault)
        return float(np.mean(np.log(spread) + (_SEARCH_FREEDOM + 1) / 2 * np.log1p(sizes**2 / (_SEARCH_FREEDOM - 2))))

    def departure(self, trial: Trial) -> float:
        slow_centre = trial.model.straight(trial.forecast.baseline + trial.forecast.seasonal)
        return float(np.abs(self.x - slow_centre)[self.judged].mean())

    def best(self, so_far: Trial, models: list[Model]) -> Trial:
        return min([so_far, *map(self.run, models)], key=self.loss)

    def choose(self, centre: float, unit: float, seasons: list[Season], by_calendar: bool) -> Model:
        """`seasons` are in steps. If `by_calendar`, the channel may have a trend even without one of them."""
        given, plain = self.given, np.array([_NO_SEASON] * 2)
        start = Model(centre, unit, 0.0, plain, Gains(*given.first_gains, 0.0), [np.ones(1)] * 2)
        bends = [max(share * self.typical, 2 * self.grid) for share in given.bends] if np.nanmin(self.x) >= 0 else []
        layouts = [np.array([_NO_SEASON, *seasons[:count]][-2:]) for count in range(1, len(seasons) + 1)]
        trials = [self.run(replace(start, seasons=layout)) for layout in (plain, *layouts)]
        if (self.judged & trials[-1].warm).any():
            self.judged &= trials[-1].warm
        nimble = replace(start.gains, level=given.level_gains[-1])  # a smooth series shows its seasons only to this
        trials = [self.best(each, [replace(each.model, gains=nimble)]) for each in trials]
        trial = trials[0]
        for richer in trials[1:]:
            likelier = self.loss(richer) < self.loss(trial) - given.season_margin
            left = self.departure(richer) / (self.departure(trial) + 1e-300)
            if left < given.season_explains or (likelier and (by_calendar or left < 1)):
                trial = richer
        seasonal = trial is not trials[0]
        choices = {"level": given.level_gains, "season": given.season_gains * seasonal, "slope": given.slope_gains}
        if seasonal or by_calendar:
            bent = min(map(self.run, (replace(trial.model, bend=bend) for bend in bends)), key=self.loss, default=trial)
            trial = bent if self.loss(bent) < self.loss(trial) + given.season_margin else trial
        else:
            trial, choices = (
                self.run(replace(start, gains=replace(start.gains, slope=0.0))),
                {"level": choices["level"]},
            )
        for name, values in choices.items():
            model = trial.model
            others = [value for value in values if value != getattr(model.gains, name)]
            trial = self.best(trial, [replace(model, gains=replace(model.gains, **{name: value})) for value in others])
        return replace(trial.model, noise=self._noise(trial)) if seasonal else trial.model

    def _noise(self, trial: Trial) -> list[np.ndarray]:
        """Each part's mean error, where that differs from the common one by more than chance or one fault explains."""
        known = np.isfinite(self.x) & (trial.warm | (trial.warm.mean() < 0.5))
        sizes, factors = trial.sizes[known], []
        short, long = trial.model.periods
        # The week beside a day has its seven days as parts.
        counts = min(short, _NOISE_PARTS), 7 if short > 1 else min(long, _NOISE_PARTS)
        for phases, period, count in zip(trial.rows[2:4], (short, long), counts, strict=True):
            part = phases[known] * count // period
            rows = np.maximum(np.bincount(part, minlength=count), 1)
            usual = np.array([np.median(sizes[part == n]) if (part == n).any() else 0 for n in range(count)])
            means = np.bincount(part, np.minimum(sizes, 4 * np.maximum(usual, np.median(sizes))[part]), count) / rows
            logs = np.log(np.maximum(means, 0.2 * np.median(means) + 1e-9))
            logs -= np.median(logs)
            factors.append(np.exp(logs * np.maximum(1 - self.given.noise_evidence / (rows * logs**2 + 1e-9), 0)))
            sizes = sizes / factors[-1][part]
        return factors


def rarities(trial: Trial, slow: bool, given: Parameters) -> np.ndarray:
    """For each of `SIZES`, the natural logarithm of the rows from one such error to the next."""
    sizes = trial.sizes[trial.warm & np.isfinite(trial.rows.values)][-given.calibration_rows :]
    # A fault says nothing of the normal errors. Each t is scaled to hold as many within one spread as a normal.
    freedoms, ordinary = np.array(given.tail_freedoms)[:, None], sizes[sizes < given.fault][-given.search_rows :]
    scales = 1 / stdtrit(freedoms, ndtr(1))
    density = -(freedoms + 1) / 2 * np.log1p((ordinary / scales) ** 2 / freedoms)
    density -= np.log(scales * np.sqrt(freedoms)) + betaln(0.5, freedoms / 2)
    usual, doubt = given.usual_freedom
    best = int(np.argmax(density.sum(1) - (np.log(freedoms[:, 0] / usual) / doubt) ** 2 / 2))
    table = -np.log(2 * stdtr(freedoms[best], -SIZES / scales[best]) + 1e-300)
    if len(sizes) >= given.tail_rows[slow] and len(runs(sizes > given.fault)[0]) >= given.tail_faults:
        table = np.minimum(table, Tail.of(sizes, apart=1, floor=1.0).surprise(SIZES))
    return table
