"""Every number that the ensemble was tuned in. Sizes are in training deviations, and lengths in rows."""

import math
from dataclasses import dataclass
from typing import Any

from tab_ncl.settings import setting

_TERMS = (
    *("memory", "amplitude", "shape", "cycle", "points", "spikes", "joint", "relations", "switches"),
    *("texture", "surroundings", "dynamics", "level", "bursts", "lasting", "episodes", "remoteness"),
)


@dataclass(frozen=True)
class Parameters:
    live: bool = setting(False, "use the training part alone as reference and scale, so that it can stream")
    reference: int = setting(2048, "windows that each window is compared with, at most", low=64, high=16_384)
    without: str = setting("nothing", "a term to leave out", ("nothing", *_TERMS))

    # The weights of a sensor's terms.
    memory: float = 1.0
    backbone: float = 0.5  # taken from the weight of memory
    amplitude: float = 0.5
    shape: float = 0.8
    cycle: float = 1.2
    texture: float = 1.0
    surroundings: float = 0.75  # taken away
    points: float = 3.0
    spikes: float = 6.0

    # The weights of what is added to the mean over sensors.
    leading_channel: float = 0.3  # the highest sensor, so that one fault among many sensors is not averaged away
    joint: float = 0.7
    relations: float = 0.6
    switches: float = 0.4
    dynamics: float = 20.0
    level: float = 2.0
    bursts: float = 0.5
    lasting: float = 6.0
    episodes: float = 0.5
    remoteness: float = 4.0

    # Which terms there are, and their scale.
    many_sensors: int = 8  # beyond this, the costly terms of a sensor fade
    too_many_sensors: int = 16  # and here they are gone
    usual_distance: float = 4  # from the training part, in its deviations; new normal rows seldom exceed it
    shortest_span: int = 256  # fewer rows are no reference for themselves, and are scored as live ones are
    caps_few_rows: bool = True  # on a scale that keeps what is usual live under the threshold
    familiar: float = 0  # a lower z-score of memory only tells training rows from later ones, and is raised to this
    linear_up_to: float = 3  # live, a z-score grows by its logarithm beyond this
    live_pooling: float = 0.75  # live, the sum over sensors is divided by their number to this power
    busy_share: float = 0.15  # a switch that is on and off for this share of the time has a rhythm
    busy_flips: int = 6  # if it also flips this often
    clear_misfit: float = 3  # the z-score beyond which such a switch is out of step with the sensors

    # Windows.
    amplitude_lengths: tuple[int, ...] = (8, 32, 128, 512)
    amplitude_share: float = 0.25  # of `reference`; amplitudes have few columns, so few windows cover them
    few_amplitude_lengths: tuple[int, ...] = (16, 64, 256)  # for each of many sensors
    shape_lengths: tuple[int, ...] = (256,)  # and one cycle
    seeks_cycles: bool = True  # whether the rhythm of the steps, or part of a long cycle, can stand in for a cycle
    part_of_a_cycle: int = 512
    length_of_full_reference: int = 64  # a shorter window has fewer phases, so over a span it needs fewer others
    joint_lengths: tuple[int, ...] = (16, 64)
    switch_lengths: tuple[int, ...] = (16, 64, 256)
    overlap: int = 4  # scored windows that cover a row of a span; twice as many take twice as long, and find no more
    fits_in_training: float = 2.5  # a length is used if it fits this often in the training part
    fits_in_span: float = 8  # or this often in the span
    closest_groups: int = 3  # a window is usual if it recurs in this many sixteenths of the span
    middle_groups: tuple[int, int] = (4, 10)  # and a cycle must also recur in these
    baseline_rows: int = 20_000  # of the training part, that set the live scale
    amplitude_ridge: float = 0.03  # amplitudes have few columns, so they can be whitened almost fully
    outline_points: int = 32  # that a shape is averaged down to
    flat: float = 1e-3  # a smaller window has no shape
    smallest_joint_unit: float = 0.02  # so that a sensor that stood still does not drown the others
    widest_joint: int = 96  # columns; more are projected, which keeps the cost linear in the channels
    switch_slack: float = 0.25  # added to a switch's range in training, which may have been nil
    smallest_switch_spread: float = 0.02  # over a span, so that quiet switches are not magnified

    # Waveforms. Here and below, a pair says where a sign starts to count, and where it counts in full.
    waveform_jaggedness: tuple[float, float] = (1.55, 1.35)  # second differences over first ones; noise has 1.73
    texture_length: int = 64  # and one cycle
    finest_texture: float = 0.025  # of the mean step; anything finer is rounding
    nearby_cycles: int = 10  # each counted as `texture_length` rows at least
    highest_surroundings: float = 3  # median departures above the span's median

    # Dynamics.
    lags: int = 40  # rows that a forecast reads
    horizon: int = 8  # and that it predicts
    directions: int = 16  # principal ones that those rows are projected on
    curved_directions: int = 6  # whose products are inputs too
    windows_a_cell: int = 1000
    most_cells: int = 128
    draws: int = 3  # of the cells' centres
    dynamics_ridge: float = 1e-5  # for each window
    dynamics_rows: int = 4000  # the fewest that a law can be learnt from
    dynamics_sample: int = 24_000  # the first windows, on which the gate is decided
    roughest_dynamics: float = 1.5  # a rougher series is too noisy to pass it, and is not tried
    gain_needed: tuple[float, float] = (5, 7)  # how many times better than a linear forecast; heartbeats reach 4

    # Bursts.
    clear_burst: float = 1  # the z-score beyond which one counts
    long_fault_rows: int = 385  # longer than the trace that windows leave of one spike
    long_fault: tuple[float, float] = (3, 1.5)  # the z-score that so many rows keep; bursts count below it
    burst_level: int = 61  # rows whose median is the local level
    burst_context: int = 241  # and whose mean departure is the local size
    burst_floor: float = 0.3  # the share of the overall size that is added to it
    burst_width: float = 2  # of the Gaussian that joins neighbouring departures
    burst_smoothness: tuple[float, float] = (0.85, 0.75)  # the autocorrelation at lag 1 at which it is off, and on
    burst_rhythm: tuple[float, float] = (0.35, 0.25)  # and the highest at these lags:
    rhythm_lags: tuple[int, int] = (10, 400)

    # Lasting faults.
    level_smoothing: int = 5
    level_rows: int = 33
    clear_level: float = 2  # the z-score beyond which a level counts
    episode_rows: int = 97  # flare-ups that are closer belong together
    steady_misses: tuple[float, float] = (4, 2.5)  # their usual limit over their median; servers have 4.5 and more
    lasting_lags: int = 8
    widest_autoregression: int = 512  # inputs
    lasting_ridge: float = 0.05  # for each row, and on the misses' covariance
    lasting_smoothing: int = 32
    lasting_floor: float = 0.1  # so that misses that were nil in training are not magnified
    lasting_rows: int = 128  # a shorter fault is left to the other terms

    # Spikes.
    spike_size: float = 4  # times the calm miss, which three quarters of the rows stay under
    spike_height: tuple[float, float] = (6, 8)  # of the usual limit, over the calm miss
    spike_excess: tuple[float, float] = (2.0, 1.6)  # of the highest over that limit: no spike dwarfs the rest
    spike_weight: tuple[float, float] = (0.55, 0.7)  # unless the misses are this share of the series' deviation
    spike_scatter: tuple[float, float] = (0.45, 0.3)  # how far the gaps' variation is from that of chance, which is 1
    spike_share: tuple[float, float] = (0.2, 0.15)  # of the rows; more are the noise itself
    fewest_spikes: int = 10

    # Points.
    usual_miss: float = 0.99  # the quantile of the misses beyond which a row counts
    miss_slack: float = 0.02  # the share of their deviation that is added to it
    smallest_miss: float = 1e-3  # below this, a miss is rounding
    shortest_period: int = 8  # a shorter cycle is predicted by the neighbours already
    steady_period: float = 0.4  # the autocorrelation from which other cycles predict a row
    beside_cycles: float = 0.25  # the weight of the neighbours' miss beside that of the cycles
    without_cycles: float = 0.5  # and by itself
    rarest_points: int = 15  # of a span
    rare_bonus: float = 2  # the weight of what they stand out by from the rest

    def weight(self, term: str) -> float:
        return 0 if term == self.without else getattr(self, term)


LIVE: dict[str, Any] = {"cycle": 0.8, "shape_lengths": (64, 128, 256, 512), "seeks_cycles": False}
"""A training part alone is a poorer guide to the cycle than a span is."""

SAVED_IN_FORMAT_2: dict[str, Any] = {
    **LIVE,
    **dict.fromkeys(("texture", "surroundings", "dynamics", "level", "bursts", "lasting", "episodes", "remoteness"), 0),
    "rare_bonus": 0,
    "familiar": -math.inf,
    "overlap": 8,
    "amplitude_lengths": (8, 16, 32, 64, 128, 256, 512),
    "amplitude_share": 1,
    "length_of_full_reference": 1,
    "too_many_sensors": 9,
    "caps_few_rows": False,
}
"""What a detector that was saved in that format was fitted with, and goes on with, so that its threshold holds."""
