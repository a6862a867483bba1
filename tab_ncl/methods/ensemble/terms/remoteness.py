"""Lasting faults, measured against the training part alone: a z-score is bounded if a fault fills the span."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter1d

from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.evidence import TermSum
from tab_ncl.methods.ensemble.terms.search import centred_space
from tab_ncl.methods.ensemble.terms.windows import FINEST_TEXTURE, FLAT, whitened_space
from tab_ncl.signal.descriptors import amplitude, outline, roughness, shape
from tab_ncl.signal.events import runs
from tab_ncl.signal.neighbours import Reference, Space, projected
from tab_ncl.signal.periods import period_of
from tab_ncl.signal.windows import Describe, WindowGrid, described

WINDOW = 32  # rows; a level must also hold for this long
REFERENCE_WINDOWS = 256  # such short windows have few phases, so few of them cover all
OUTLINE_POINTS = 8  # that a window is averaged down to, which takes out most of its noise
FEW_SENSORS = 3  # more get only the cheapest description of a window
MEAN_ROWS = (8, 128)  # the fewest and the most that a signal is averaged over
FEWEST_WIDTHS = 8  # a training part should be this many times as long as that, to show how the mean moves
FEWEST_CYCLES = 4  # and it must be this many times as long, or no step is looked for
LEAST_MOVE = 0.025  # a mean may always move this far, however exactly the training part repeats itself
FINEST_ROOT = 0.02  # of a distance: less is no novelty, even after training rows that repeat exactly
LEAST_STEP = 2  # times the largest move in training, which chance reaches
FLAGGED_STEP = 4  # times that move; a heart's baseline and a day's traffic reach 3
FLAGGED_DISTANCE = 0.5  # training ranges beyond that range; healthy sensors reach a quarter
POOLING = 0.25  # the sensors' sum is divided by their number to this power, so that one of many still counts


class Remoteness:
    """For a fault that fills much of the span: a step that holds, or a level far beyond the training range.

    It lifts such rows to a floor, which is the higher the more of the span they fill: only then do the other terms take
    them for normal. It is silent on a slow drift within reach of the training range. A clear step is flagged whatever
    the threshold.
    """

    name = "remoteness"
    floor = 3.5  # on the scale of the other terms' sum, which few normal rows reach
    full_share = 0.7  # of the span, from which the floor has that height
    slope = 0.1  # the share of that sum which counts on the floor, so that its rows keep their order

    def add_to(self, evidence: TermSum, sensors: list[Sensor]) -> None:
        """Add the lift to the sum of all the other terms, and force the flags of clear faults."""
        certainties = {}
        is_remote = np.zeros(evidence.rows, bool)
        mean_distance = np.zeros(evidence.rows)
        for sensor in map(_in_own_units, sensors):
            distance = grey_opening(ranges_beyond_training(sensor), WINDOW)
            step = _step_heights(sensor, is_one_of_many=len(sensors) > FEW_SENSORS)
            size = np.maximum(distance, (step - LEAST_STEP) / (FLAGGED_STEP - LEAST_STEP))
            certainty = np.minimum(size, 1) ** 2
            certainties[sensor.channel] = certainty / len(sensors) ** POOLING
            is_remote |= certainty > 0.5
            mean_distance += np.log1p(distance) / len(sensors)  # one sensor of many may well drift that far
            evidence.forced_flags |= step > FLAGGED_STEP
        evidence.forced_flags |= mean_distance > math.log1p(FLAGGED_DISTANCE)
        floor = self.floor * min(is_remote.mean() / self.full_share, 1)
        lift = np.maximum(floor - (1 - self.slope) * evidence.total, 0)
        for channel, certainty in certainties.items():
            evidence.attribute(channel, certainty * lift)
        evidence.add(self.name, np.minimum(sum(certainties.values()), 1) * lift)


def _in_own_units(sensor: Sensor) -> Sensor:
    """Measure a sensor that stood still in training by the size of all its departures, and not of the first."""
    if sensor.train.any() or not sensor.x.any():
        return sensor
    return replace(sensor, x=sensor.x / np.sqrt(np.mean(sensor.with_training[0] ** 2)))


def ranges_beyond_training(sensor: Sensor) -> np.ndarray:
    """Return how many training ranges each row lies beyond that range, or zeros if the sensor drifts."""
    if not sensor.is_stationary:
        return np.zeros(len(sensor.x))
    middle = (sensor.train.min() + sensor.train.max()) / 2
    return np.maximum(np.abs(sensor.x - middle) / max(np.ptp(sensor.train), 1) - 0.5, 0)


def _step_heights(sensor: Sensor, is_one_of_many: bool) -> np.ndarray:
    """Return the height (T,) of any step that still holds, in units of the largest move in training.

    A step can be in the level, in how new the short windows are, or in how calm the sensor is.
    """
    x, training = sensor.with_training
    width = _mean_width(sensor.train)
    if len(sensor.train) < FEWEST_CYCLES * width:
        return np.zeros(len(sensor.x))
    # Noise that dies down stays among the training windows, so calm is a signal of its own.
    moves = np.abs(np.diff(x, prepend=x[0]))
    finest = FINEST_TEXTURE * moves[training].mean() + LEAST_MOVE**2
    signals = [-np.log(uniform_filter1d(moves, WINDOW).clip(0) + finest)]
    if len(sensor.train) > 2 * WINDOW and len(sensor.x) >= WINDOW:
        signals.append(np.mean([_window_novelty(sensor, *each) for each in _descriptions(sensor, is_one_of_many)], 0))
    if sensor.is_stationary:
        signals += [x, -x]
    heights = np.max([_held_rises(signal, training, width) for signal in signals], 0)
    return heights[-len(sensor.x) :]


def _mean_width(train: np.ndarray) -> int:
    """Return the rows to average a signal over, in whole cycles if the training part has enough of them."""
    width = int(np.clip(len(train) // FEWEST_WIDTHS, *MEAN_ROWS))
    period, _ = period_of(train)
    if period and FEWEST_CYCLES * period <= len(train):
        return max(round(width / period), 1) * period
    return width


def _descriptions(sensor: Sensor, is_one_of_many: bool) -> list[tuple[Describe, Callable[[np.ndarray], Space]]]:
    """Return the ways to describe a short window, each with the space that it is compared in.

    Their z-scores are averaged, so a step must show in several. Any one of them alone also steps on healthy sensors.
    """
    amplitudes = partial(amplitude, keep_level=sensor.is_stationary)
    if is_one_of_many:
        return [(amplitudes, whitened_space)]
    finest = FINEST_TEXTURE * np.abs(np.diff(sensor.train)).mean() + LEAST_MOVE**2
    return [
        (amplitudes, whitened_space),
        (lambda windows: np.log(roughness(windows) + finest), whitened_space),
        (partial(outline, most_points=OUTLINE_POINTS), centred_space),
        (partial(shape, most_points=OUTLINE_POINTS, flat=FLAT), centred_space),
    ]


def _window_novelty(sensor: Sensor, describe: Describe, space_of: Callable[[np.ndarray], Space]) -> np.ndarray:
    """Return the z-scored distance of each row's short windows to the training ones, for `sensor.with_training`."""
    x, training = sensor.with_training
    space = Reference.sampled(x, WINDOW, REFERENCE_WINDOWS, describe, space_of).space
    reference = Reference.sampled(sensor.train, WINDOW, REFERENCE_WINDOWS, describe, lambda _: space)

    def points(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return projected(described(values, WINDOW, ends, describe), space)

    def root_distances(values: np.ndarray, train_start: int | None) -> np.ndarray:
        grid = WindowGrid(len(values), WINDOW, overlap=2)
        ends = None if train_start is None else grid.ends - train_start
        distances = reference.best_of_groups(points(values, grid.ends), ends, 1)[0]
        return np.interp(np.arange(len(values)), grid.ends - WINDOW / 2, np.sqrt(distances))

    if sensor.holds_training:
        roots = root_distances(x, training.start)
    else:  # no window crosses the seam between two recordings
        roots = np.concatenate([root_distances(sensor.train, 0), root_distances(sensor.x, None)])
    usual = np.full(len(x), np.median(roots[training]))
    if not sensor.holds_training:
        # Another recording may be sampled half a step out of phase, which moves every window by this much.
        ends = reference.ends[reference.ends > WINDOW]
        half_step = np.linalg.norm(points(sensor.train, ends) - points(sensor.train, ends - 1), axis=1) / 2
        usual[training.stop :] = max(usual[0], np.sqrt(np.median(half_step)))
    return (roots - usual) / (roots[training].std() + FINEST_ROOT)


def _held_rises(signal: np.ndarray, training: slice, width: int) -> np.ndarray:
    """Return for each row (T,) the height of any step that it is part of, in units of the largest move in training.

    A step is a rise of the signal's mean over `width` rows above all that the mean had in the `training` rows. It lasts
    for as long as half of the rise holds.
    """
    mean = uniform_filter1d(signal, width)
    usual = mean[training][width // 2 : -width // 2 - min(width, WINDOW)]  # clear of later rows' windows
    largest_move = max(np.abs(usual[width:] - usual[:-width]).max(), LEAST_MOVE)
    highest = usual.max()
    before = np.maximum(mean[:-width], (usual.min() + highest) / 2)  # a recovery from a dip is no rise
    after = mean[width:]
    rises = (after - before) / largest_move
    median = np.median(signal[training])
    heights = np.zeros(len(signal))
    for start, end in zip(*runs((rises > LEAST_STEP) & (after > highest)), strict=True):
        steepest = start + rises[start:end].argmax()
        half = (after[steepest] - before[steepest]) / 2
        is_up = mean[steepest:] > max(before[steepest] + half, highest)
        first = is_up.argmax()
        duration = np.append(is_up[first:], False).argmin()
        held = slice(steepest + first, steepest + first + duration)
        # One spike raises the mean for a short while. Many keep it up, but leave the median where it was.
        if duration >= 2 * width + WINDOW and np.median(signal[held]) > median + half:
            heights[held] = np.maximum(heights[held], rises[steepest])
    return heights
