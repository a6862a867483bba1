"""Every number that the alarms were tuned in. Sizes are in training deviations, and lengths in rows."""

from dataclasses import dataclass

from tab_ncl.settings import setting


@dataclass(frozen=True)
class Parameters:
    period: int = setting(0, "rows in a season, for a series without timestamps", low=0, high=10**6)

    # Calibration.
    tests: float = 0.85  # how many independent tests the terms of one channel amount to, found by simulation
    calibration_rows: int = 100_000  # the last of the training part; more change a tail little
    sharp_width: int = 8  # a broad false alarm costs more rows, so a wider term gets that much less of the rate
    spill: float = 0.75  # a term is raised for this share of its width to either side of one odd row
    linear_up_to: float = 30  # a score grows by its logarithm beyond this, where a tail is only a guess
    rounding: float = 1e-5  # a channel that moved by less of its level than this stood still
    few_values: int = 16  # if it also took no more values than this

    # Single rows and flat runs.
    spike_side: int = 4  # neighbours each way; more would delay a stream for little gain
    ordinary_steps: float = 2  # at either end, a spike must exceed this many, because one side is missing
    harmless_run: int = 5  # equal values in a row, which rounding alone produces
    run_ahead: int = 32  # a run is flagged from its start only if it is this short, which bounds the delay
    longest_run: int = 500  # runs are not told apart beyond this, which bounds the history
    fewest_changes: int = 12  # a channel that changed less often in training is a setpoint, and may stand still

    # Windows.
    lengths: tuple[int, ...] = (8, 32, 128)
    longest_cycle: int = 128  # a longer period is judged by windows of this length
    windows_in_training: int = 10  # a length is used if it fits this often in the training part
    reference: int = 2048  # training windows that are kept
    recurrences: int = 3  # a window is known if it recurs in this many sixteenths of the training part
    outline_points: int = 16  # that a cycle is averaged down to
    typical: float = 0.96  # units come from descriptions clipped to this quantile, so an anomaly cannot widen them
    least_variance: float = 0.05  # limits the whitening
    smallest_distance: float = 2.4  # whitened; noise alone reaches it
    outline_unit: float = 0.25  # of the outlines' spread, and of the smallest distance
    half_a_row: float = 0.6  # of the distance to the next window: rows may fall on another moment of the cycle

    # Relations.
    relation_rows: int = 128  # the fewest that a regression is trusted from
    related: float = 0.5  # the others must explain a channel to within this share of its deviation
    smallest_misfit: float = 0.02  # of a relation or a season; a smaller one is rounding
