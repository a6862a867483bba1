"""Every number that the memory detector was tuned in. Sizes are in training deviations."""

from dataclasses import dataclass

from tab_ncl.settings import setting


@dataclass(frozen=True)
class Parameters:
    shortest_window: int = setting(64, "points in the shortest window", low=4, high=4096)
    longest_window: int = setting(256, "points in the longest window, at most", low=4, high=4096)
    window_ratio: int = setting(4, "from one window length to the next", low=2, high=16)
    memory: int = setting(2000, "training windows kept for each length, at most", low=10, high=20_000)
    neighbours: int = setting(2, "nearest remembered windows that a distance is averaged over", low=1, high=50)
    shape_weight: float = setting(1.5, "weight of a window's shape, against 1 for its amplitude", low=0, high=100)
    # A small ridge scores as well, but overfits: the training part then looks far more normal than new normal data.
    ridge: float = setting(3.0, "limit on the whitening of shapes", low=1e-4, high=100)
    density_weight: float = setting(
        0.5, "share of the score that is relative to the neighbours' spacing", low=0, high=1
    )
    cleaning: float = setting(
        0.1, "largest share of training windows that may be dropped as anomalous", low=0, high=0.5
    )
    relations: bool = setting(True, "whether to score each channel against the others")
    scaling: str = setting("fit", "what terms are scaled by: the training part, or the scored span", ("fit", "span"))

    amplitude_ridge: float = 0.03  # amplitudes have few columns, so they can be whitened almost fully
    shape_points: int = 64  # that a window's shape is averaged down to
    encoded_points: int = 128  # the same for a backbone, whose cost grows with them
    strides_in_a_window: int = 8  # each row is in this many scored windows
    windows_in_training: int = 3  # at least, so that each training window has others that it does not overlap
    channels_with_full_memory: int = 8  # more channels share the memory of this many
    smallest_memory: int = 250  # windows, however many channels share
    outlier_spacing: float = 3  # times the median: a window that is further from the others may be dropped
    smallest_spacing: float = 1e-3  # so that exact repeats do not make every other window an outlier
    sample_rows: int = 1024  # of the training part, kept for inputs that are shorter than every window
    linear_up_to: float = 3  # a channel's z-score grows by its logarithm beyond this, so that none drowns the rest
