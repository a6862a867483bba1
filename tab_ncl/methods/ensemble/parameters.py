"""Every number that the ensemble was tuned in. Sizes are in training deviations, and lengths in rows."""

from dataclasses import dataclass

from tab_ncl.settings import setting

_TERMS = ("memory", "amplitude", "shape", "cycle", "points", "spikes", "joint", "relations", "switches")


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
    cycle: float = 0.8
    points: float = 3.0
    spikes: float = 6.0

    # The weights of what is added to the mean over sensors.
    leading_channel: float = 0.3  # the highest sensor, so that one fault among many sensors is not averaged away
    joint: float = 0.7
    relations: float = 0.6
    switches: float = 0.4

    # Which terms there are, and their scale.
    many_sensors: int = 8  # beyond this, a sensor gets only the cheap terms
    shortest_span: int = 256  # fewer rows are no reference for themselves, and are scored as live ones are
    linear_up_to: float = 3  # live, a z-score grows by its logarithm beyond this
    live_pooling: float = 0.75  # live, the sum over sensors is divided by their number to this power
    busy_share: float = 0.15  # a switch that is on and off for this share of the time has a rhythm
    busy_flips: int = 6  # if it also flips this often
    clear_misfit: float = 3  # the z-score beyond which such a switch is out of step with the sensors

    # Windows.
    amplitude_lengths: tuple[int, ...] = (8, 16, 32, 64, 128, 256, 512)
    few_amplitude_lengths: tuple[int, ...] = (16, 64, 256)  # for each of many sensors
    shape_lengths: tuple[int, ...] = (64, 128, 256, 512)  # and one period
    joint_lengths: tuple[int, ...] = (16, 64)
    switch_lengths: tuple[int, ...] = (16, 64, 256)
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

    # Points.
    usual_miss: float = 0.99  # the quantile of the misses beyond which a row counts
    miss_slack: float = 0.02  # the share of their deviation that is added to it
    smallest_miss: float = 1e-3  # below this, a miss is rounding
    shortest_period: int = 8  # a shorter cycle is predicted by the neighbours already
    steady_period: float = 0.4  # the autocorrelation from which other cycles predict a row
    beside_cycles: float = 0.25  # the weight of the neighbours' miss beside that of the cycles
    without_cycles: float = 0.5  # and by itself
