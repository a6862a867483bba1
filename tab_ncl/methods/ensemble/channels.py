"""Telling sensors from switches, and what the terms know about each. Sizes are in training deviations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tab_ncl.detectors.rows import Rows
from tab_ncl.signal.descriptors import jaggedness
from tab_ncl.signal.levels import is_stationary
from tab_ncl.signal.periods import ROUGHEST_WAVEFORM, any_cycle_of
from tab_ncl.signal.scaling import ramp

BUSY_SHARE = 0.15  # a switch that is both on and off for this share of the time has a rhythm,
BUSY_FLIPS = 6  # if it also flips this often
CLEAR_WAVEFORM = 1.35  # the jaggedness under which a series with a cycle is clearly a waveform; noise has 1.73
MANY_SENSORS = 8  # beyond this many sensors, the costly terms fade out,
TOO_MANY_SENSORS = 16  # and from this many they are gone


@dataclass(frozen=True)
class Roles:
    """The channels of each kind, by their numbers.

    Attributes:
        sensors: Those with more than two values.
        switches: The others, which are only on or off.
        busy: The switches that have a rhythm, and so can be predicted from the sensors.
    """

    sensors: np.ndarray
    switches: np.ndarray
    busy: np.ndarray

    @classmethod
    def of(cls, train: np.ndarray, scored: np.ndarray) -> "Roles":
        """Return the roles in raw values (T, D). If no channel has three values, those that move count as sensors."""
        low = np.minimum(train.min(0), scored.min(0))
        high = np.maximum(train.max(0), scored.max(0))
        is_sensor = np.zeros(len(low), bool)
        for values in (train, scored):
            is_sensor |= ((values > low) & (values < high)).any(0)
        share_on = (train == high).mean(0)
        is_busy = (share_on > BUSY_SHARE) & (share_on < 1 - BUSY_SHARE)
        is_busy &= np.count_nonzero(train[1:] != train[:-1], axis=0) >= BUSY_FLIPS
        if not is_sensor.any():
            is_sensor = high > low
        if not is_sensor.any():
            is_sensor = np.ones(len(low), bool)
        return cls(np.flatnonzero(is_sensor), np.flatnonzero(~is_sensor), np.flatnonzero(is_busy & ~is_sensor))

    @property
    def related(self) -> np.ndarray:
        """The channels that can be predicted from each other."""
        return np.union1d(self.sensors, self.busy)

    @property
    def costly_share(self) -> float:
        """From 0 to 1: how much of their weight the terms keep that many sensors cannot afford."""
        return ramp(len(self.sensors), TOO_MANY_SENSORS, MANY_SENSORS)


@dataclass(frozen=True)
class Sensor:
    """One standardised sensor over a scored span.

    Attributes:
        channel: Its number among the series' channels.
        train: Its training part.
        x: Its scored rows.
        train_start: The row of `x` at which the training part starts, negative if before it, or None if unrelated.
        holds_training: Whether `x` contains the whole training part.
    """

    channel: int
    train: np.ndarray
    x: np.ndarray
    train_start: int | None
    holds_training: bool

    @cached_property
    def cycle(self) -> int:
        """The rows in one cycle, or 0."""
        return any_cycle_of(self.x)

    @cached_property
    def waviness(self) -> float:
        """From 0 to 1: how clearly it is a waveform, a smooth series of many cycles such as a heartbeat or a gait."""
        smoothness = ramp(jaggedness(self.x, 2), ROUGHEST_WAVEFORM, CLEAR_WAVEFORM)
        if smoothness and self.cycle:
            return smoothness
        return 0.0

    @cached_property
    def with_training(self) -> tuple[np.ndarray, slice]:
        """The scored rows, after the training part unless they contain it; and where the training part is in those."""
        if self.holds_training and self.train_start is not None:
            return self.x, slice(self.train_start, self.train_start + len(self.train))
        return np.concatenate([self.train, self.x]), slice(0, len(self.train))

    @cached_property
    def is_stationary(self) -> bool:
        """Whether a new level can be a fault. A short training part may only seem to drift, so the span counts too."""
        return is_stationary(self.train) or is_stationary(self.with_training[0])


def sensors_in(train: Rows, rows: Rows, roles: Roles) -> list[Sensor]:
    holds_training = _holds_training(train, rows)
    return [
        Sensor(channel, train.channel(channel), rows.channel(channel), rows.train_start, holds_training)
        for channel in roles.sensors
    ]


def _holds_training(train: Rows, rows: Rows) -> bool:
    start = rows.train_start
    if start is None or start < 0 or start + len(train) > len(rows):
        return False
    # A test of robustness may have put faults into the training part alone.
    return np.allclose(train.values, rows.values[start : start + len(train)], atol=train.standardiser.deviation / 100)
