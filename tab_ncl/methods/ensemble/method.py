"""The ensemble as a method: the mean surprise of the sensors, and that of the channels together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import grey_closing

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.methods.ensemble.dynamics import broken_dynamics
from tab_ncl.methods.ensemble.grid import Grid, Habits, Remembered, Terms
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.ensemble.points import Points, misses_of
from tab_ncl.methods.ensemble.relations import Autoregression, activity, at_each_width
from tab_ncl.methods.ensemble.remoteness import Remoteness
from tab_ncl.methods.ensemble.rule import over_span, surprise
from tab_ncl.methods.ensemble.span import Span
from tab_ncl.signal.levels import drifts, walks

_FEWEST_MEANS = 4  # side by side in a separate recording; fewer have no spread of their own to be scaled by


@dataclass(frozen=True)
class Sensor:
    habits: Habits
    memory: list[Remembered]
    points: Points


@dataclass(frozen=True)
class Learnt:
    keeps_level: np.ndarray
    """For each channel: whether the training part can have shown the levels that are normal."""
    activity: np.ndarray
    """(2, 2, D): the lowest and the highest activity of each channel in training, were it a switch."""
    busy: np.ndarray
    train: Rows | None
    """Over a span, all else depends on the span too."""
    sensors: np.ndarray
    live: list[Sensor]
    autoregression: Autoregression | None


def sensors_of(values: np.ndarray) -> np.ndarray:
    """The channels with more than two values. If there are none, those that move, or else all."""
    low, high = values.min(0), values.max(0)
    kinds = (low < high).astype(int) + ((values > low) & (values < high)).any(0)
    return np.flatnonzero(kinds == kinds.max())


def _keeps_level(x: np.ndarray) -> bool:
    return not (drifts(x) or walks(x))


class Ensemble(Method[Learnt]):
    state_type = Learnt
    fewest_training_rows = 4
    remembers_rows = True

    @cached_property
    def tuned(self) -> Parameters:
        return self.recipe.parameters(Parameters)

    def fit(self, train: Rows) -> Learnt:
        tuned, sensors, live = self.tuned, sensors_of(train.values), []
        keeps_level = np.array(list(map(_keeps_level, train.each_channel())))
        active = activity(train.values > train.standardiser.mean, tuned)
        usual, (on, flips) = np.array([active.min(1), active.max(1)]), active.mean(1)
        busy = (np.minimum(on, 1 - on) > tuned.busy_share) & (flips * len(train) > tuned.widths[1])
        if not tuned.live:
            return Learnt(keeps_level, usual, busy, Rows(train.values, train.standardiser, 0), sensors, [], None)
        grid = Grid(tuned, len(sensors), self.encoder)
        for index in sensors:
            habits = grid.habits(x := train.channel(index), keeps_level[index])
            points = Points.of(x, (slice(None),), tuned, not grid.is_thin)[0]
            live.append(Sensor(habits, list(grid.remember(x, habits)), points))
        model = Autoregression.of(_table(train, _related(sensors, busy), keeps_level), tuned)
        return Learnt(keeps_level, usual, busy, None, sensors, live, model)

    def score(self, state: Learnt, rows: Rows, explain: bool) -> Scores:
        span = None if state.train is None else Span.of(state.train, rows)
        sensors = sensors_of(span.rows.values) if span else state.sensors
        by_term: Terms = {}
        by_channel = np.zeros(rows.values.shape, np.float32) if explain else None
        if span and not state.keeps_level.all():
            each = (kept or _keeps_level(span.rows.channel(index)) for index, kept in enumerate(state.keeps_level))
            state = replace(state, keeps_level=np.array(list(each)))
        each_sensor = self._over_span(state, span, sensors) if span else self._live(state, rows)
        far, stepped = np.zeros(len(rows)), np.zeros(len(rows), bool)
        for index, (terms, remote) in zip(sensors, each_sensor, strict=True):
            if remote and self.tuned.without != "remoteness" and len(rows) >= self.tuned.lengths[0]:
                far += np.log1p(remote.beyond) / len(sensors)  # one sensor of many may well drift that far
                stepped |= remote.step > self.tuned.blatant_step
            for name in sorted(terms.keys() - {self.tuned.without}):
                by_term[name] = by_term.get(name, 0) + terms[name] / len(sensors)
                if by_channel is not None:
                    by_channel[:, index] += terms[name] / len(sensors)
        for name, (scores, parts, channels) in self._of_all_channels(state, rows, span, sensors).items():
            if name != self.tuned.without:
                by_term[name] = scores
                if by_channel is not None:
                    by_channel[:, channels] += (np.maximum(scores, 0) / (parts.sum(1) + 1e-12))[:, None] * parts
        total = sum(by_term.values(), np.zeros(len(rows)))
        if len(sensors) > self.tuned.few_sensors and self.tuned.without != "episodes":
            by_term["episodes"] = (grey_closing(total, self.tuned.episode_rows) - total) / 2
        blatant = stepped | (far > math.log1p(self.tuned.blatant))
        return Scores(total + by_term.get("episodes", 0), by_channel, by_term, blatant=blatant)

    def _over_span(self, state: Learnt, span: Span, sensors: np.ndarray) -> Iterator[tuple[Terms, Remoteness]]:
        tuned, grid = self.tuned, Grid(self.tuned, len(sensors), self.encoder)
        for index in sensors:
            x = span.rows.channel(index, causal=False)
            points, misses = Points.of(x, span.pieces, tuned, not grid.is_thin)
            terms = points.terms(misses[:, span.wanted], tuned)
            if not grid.is_thin and (broken := broken_dynamics(x, span.pieces, tuned)) is not None:
                terms["dynamics"] = tuned.dynamics * broken[span.wanted]
            windows, novelty = grid.over_span(x, span, grid.habits(x, state.keeps_level[index]))
            remote = Remoteness.of(x, novelty, span, state.keeps_level[index], tuned)
            # Bounded as it is, it would vanish in the mean of many sensors.
            yield windows | terms | {"remoteness": remote.scores(tuned) * math.sqrt(len(sensors))}, remote

    def _live(self, state: Learnt, rows: Rows) -> Iterator[tuple[Terms, None]]:
        grid = Grid(self.tuned, len(state.sensors), self.encoder)
        for index, known in zip(state.sensors, state.live, strict=True):
            x, points = rows.channel(index), known.points
            terms = points.terms(misses_of(x, points.taps, points.period, causal=True), self.tuned)
            yield grid.live(x, known.memory, known.habits, rows.train_start) | terms, None

    def _of_all_channels(
        self, state: Learnt, rows: Rows, span: Span | None, sensors: np.ndarray
    ) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each term: its scores (T,), how they are shared (T, channels), and those channels."""
        tuned, model, related = self.tuned, state.autoregression, _related(sensors, state.busy)
        if span:
            tables = [_table(span.rows.cut(each.start, each.stop), related, state.keeps_level) for each in span.pieces]
            model, starts = Autoregression.of(tables[0][span.training], tuned), (span.training.start, None)
            each_piece = [model.squares(table, start) for table, start in zip(tables, starts, strict=False)]
            lengths = np.hstack([at_each_width(squares.mean(1), tuned) for squares in each_piece])
            scores, squares = over_span(lengths, span.training, tuned)[:, span.wanted], each_piece[-1]
            if len(each_piece) > 1:
                scores = scores[np.array(tuned.widths) <= max(len(squares) // _FEWEST_MEANS, 1)]
            else:
                squares = squares[span.wanted]
        else:
            assert model is not None
            squares = model.squares(_table(rows, related, state.keeps_level), rows.train_start)
            scores = surprise(at_each_width(squares.mean(1), tuned), model.baseline, None, tuned)
        weight = tuned.relations * min(len(sensors) ** 0.5, tuned.few_sensors)
        found = {"relations": (weight * scores.mean(0), np.abs(squares), related)}
        if len(switches := np.setdiff1d(np.arange(rows.channels), sensors)):
            (low, high), centre = state.activity[..., None, switches], rows.standardiser.mean[switches]
            values, still = rows.values[:, switches], high[0] == 0
            active = activity(np.where(still, values != centre, values > centre), tuned)
            beyond = tuned.switches * np.maximum(np.maximum(low - active, active - high), 0).sum(0) ** 2
            found["switches"] = beyond.sum(1, np.float64), beyond, switches
        return found

    def least_threshold(self, state: Learnt, false_alarms: float) -> float:
        return -self.tuned.noise_tail[self.tuned.live] * math.log(false_alarms)

    def spill(self, state: Learnt) -> int:
        rows = state.live[0].habits.rows if state.live else math.inf
        return int(min(self.tuned.lengths[-1], max(rows / 8, self.tuned.widths[-1])))

    def reach(self, state: Learnt) -> Reach | None:
        if not self.tuned.live:
            return None
        grid = Grid(self.tuned, len(state.sensors), self.encoder)
        reaches = [reach for each in state.live for reach in (grid.reach(each.habits), each.points.reach)]
        back, ahead, strides = zip(
            *reaches, Reach(self.tuned.widths[-1] + self.tuned.lags, self.tuned.widths[-1] // 2), strict=True
        )
        episode = self.tuned.episode_rows * grid.is_thin
        return Reach(max(back) + episode, max(ahead) + episode, math.lcm(*strides))

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return Grid(self.tuned, 1, self.encoder).workload(scored_points)


def _related(sensors: np.ndarray, busy: np.ndarray) -> np.ndarray:
    return np.union1d(sensors, np.flatnonzero(busy))


def _table(rows: Rows, sensors: np.ndarray, keeps_level: np.ndarray) -> np.ndarray:
    """(T, sensors), with the steps in place of a level that cannot be relied on."""
    columns = ((rows.channel(index), keeps_level[index]) for index in sensors)
    return np.column_stack([x if kept else np.diff(x, prepend=x[0]) for x, kept in columns])
