"""Every number that the ensemble was tuned in. Sizes are in training deviations, and lengths in rows."""

from dataclasses import dataclass

from tab_ncl.settings import setting

TERMS = (
    "level",
    "shape",
    "amplitude",
    "texture",
    "cycle",
    "points",
    "spikes",
    "dynamics",
    "relations",
    "switches",
    "remoteness",
    "episodes",
)


@dataclass(frozen=True)
class Parameters:
    live: bool = setting(False, "use the training part alone as reference and scale, so that it can stream")
    reference: int = setting(2048, "windows that each window is compared with, at most", low=64, high=16_384)
    without: str = setting("nothing", "a term to leave out", ("nothing", *TERMS))

    # The rule.
    centre: float = 0.4  # of the way from the span's mean to the training median
    spread_floor: float = 0.1  # of the span's deviation, added to the training part's, which may be nil
    knee: float = 1.5  # the z-score up to which evidence is noise, and would drown the little that sees a fault
    below_knee: float = 0.02  # its slope there, so that ordinary rows keep an order
    noise_tail: tuple[float, float] = (0.115, 0.15)  # the score that makes noise e times rarer, over a span and live

    # The grid, which has a weight of 1.
    lengths: tuple[int, ...] = (32, 128, 512)  # and one cycle
    shortest: int = 8  # for amplitudes alone, which place a brief fault; so few rows have no shape
    cycle_weight: float = 4  # against 1 for each of those: a window of one cycle has the same content at any phase
    windows_a_row: int = 16  # of its length, in a reference: a shorter window has fewer phases
    outline_points: int = 32  # that a window is averaged down to
    ridge: float = 0.03  # amplitudes and textures have few columns, so they can be whitened almost fully
    finest_texture: float = 0.025  # of the mean step; anything finer is rounding
    closest_groups: int = 3  # a window is usual if it recurs in this many sixteenths of the span
    few_sensors: int = 3  # beyond this, relations say more than a sensor's own shapes, and the grid is thinned

    # What the grid cannot see.
    points: float = 0.5
    usual_miss: float = 0.99  # the quantile of a forecast's misses beyond which a row counts
    steady_period: float = 0.4  # the autocorrelation from which other cycles predict a row
    relations: float = 0.13  # times the root of the number of sensors, up to nine
    lags: int = 16  # that the autoregression reads, at most
    widths: tuple[int, ...] = (1, 5, 21, 85)  # that its misses are averaged over
    switches: float = 4  # times the square of a share: commands that come a little more often are no fault
    busy_share: float = 0.15  # a switch that is on and off for this share of the time is related to the sensors
    remoteness: float = 0.5  # the most that it adds for a lone sensor; more would rank a healthy drift above its faults
    blatant: float = 0.5  # training ranges beyond that range, which is flagged; healthy sensors reach a quarter
    least_step: float = 2  # times the largest move in training, which chance reaches
    blatant_step: float = 4  # times that, which is flagged; a heart's baseline and a day's traffic reach 3
    episode_rows: int = 97  # among many sensors, flare-ups that are closer belong together

    # Dense spikes. Each limit on the series is soft.
    spike_size: float = 4  # times the calm miss, which three quarters of the rows stay under
    spike_height: float = 7  # the least for the usual limit of the misses, over the calm one
    spike_excess: float = 1.8  # the most for the highest miss, over that limit: no spike dwarfs the rest
    spike_weight: float = 0.62  # unless the misses are this share of the series' deviation
    spike_scatter: float = 0.38  # how far the gaps' variation may be from that of chance, which is 1
    spike_share: float = 0.17  # of the rows; more are the noise itself

    # Dynamics.
    dynamics: float = 6
    past: int = 40  # rows that a forecast reads
    horizon: int = 8  # and that it predicts
    directions: int = 16  # principal ones that those rows are projected on
    curved_directions: int = 6  # whose products are inputs too
    windows_a_cell: int = 1000
    gain_needed: float = 6  # how many times better than a linear forecast it must be; heartbeats reach 4
