"""Every number that the alarms were tuned in. Sizes are in training deviations, and lengths in rows."""

from dataclasses import dataclass

from tab_ncl.settings import setting


@dataclass(frozen=True)
class Parameters:
    period: int = setting(0, "rows in a season, for a series without timestamps", low=0, high=10**6)

    forecasts: int = setting(128, "last rows of the training part that the model forecasts", low=0, high=10**6)

    # Calibration.
    tests: float = 0.85  # how many independent tests the terms of one channel amount to, found by simulation
    calibration_rows: int = 100_000  # the last of the training part; more change a tail little
    sharp_width: int = 8  # a broad false alarm costs more rows, so a wider term gets that much less of the rate
    spill: float = 0.75  # a term is raised for this share of its width to either side of one odd row
    linear_up_to: float = 30  # a score grows by its logarithm beyond this, where a tail is only a guess
    rounding: float = 1e-5  # a channel that moved by less of its level than this stood still
    few_values: int = 16  # if it also took no more values than this

    # Gaps, and lasting changes.
    bridged_rows: int = 8  # a gap up to this long is bridged by a straight line; windows over a longer are not judged
    usual_jumps: int = 4  # nor are windows over a jump in time, unless the training part had this many as long
    habit_rows: int = 400  # when relearning, a size is measured against its own last rows
    habit_quantile: float = 0.75  # at this quantile, so a change is normal once it has lasted 100 rows
    habit_slack: float = 1.3  # if they exceed the training part's by this factor, which chance does not reach

    # The expectation's smoother. Here sizes are in spreads of its own errors.
    level_gains: tuple[float, ...] = (0.02, 0.08, 0.2, 0.4, 0.65, 0.95)  # the choices for each channel
    season_gains: tuple[float, ...] = (0.03, 0.12, 0.3)
    slope_gains: tuple[float, ...] = (0.0, 0.01, 0.05)  # as a share of the level's; 0 is no trend at all
    first_gains: tuple[float, float, float] = (0.2, 0.12, 0.01)  # of those three, where the search starts
    bends: tuple[float, ...] = (0.02, 0.3)  # shares of the median above which values may count by their logarithm
    search_rows: int = 2000  # the last of the training part, that the choices are made on
    search_cycles: int = 6  # or this many of the longest season, if that is more
    season_margin: float = 0.02  # the likelihood that a season must add to a row, since its cycles are few
    season_explains: float = 0.75  # or the share of the slow departures that it may leave
    fault: float = 4.5  # a larger error teaches nothing, so that it does not echo
    influence: float = 2.0  # a smaller one counts as this much at most
    spread_rows: int = 64  # that the spread is averaged over
    young_rows: int = 12  # the first spread counts as this many rows, and is doubled at first because it is a guess
    noise_evidence: float = 4  # rows times the squared log ratio that shows an hour or weekday to be noisier
    smallest_spread: float = 0.5  # in steps of the channel's grid
    patience_days: float = 2  # a change is the new level once it has lasted this long
    patience_rows: tuple[int, int, int] = (4, 32, 288)  # at least; without a calendar; at most
    return_patiences: int = 8  # for this many times as long, a return to the former level is no event
    adopted_after: int = 3  # an error in this many cycles running, at one phase, is the new season
    holiday_room: float = 1.5  # a holiday may be this many times as far off as any in a year of training
    tail_freedoms: tuple[float, ...] = (8, 11, 15, 22, 35, 60)  # of Student's t, for the errors
    usual_freedom: tuple[float, float] = (11, 0.35)  # that of real series, and the spread of its logarithm
    tail_rows: tuple[int, int] = (300, 1000)  # from this many errors on, their own peaks may show a heavier tail
    # The second is for daily and slower rows, where the few large errors are mostly holidays, and worth a flag.
    tail_faults: int = 4  # but only if the training part has this many faults
    sharp_rows: int = 500  # after the first cycles, from which the sharp terms also judge a calendar channel
    broad_rows: int = 2000  # and the broad ones

    # A backbone's forecasts.
    model_context: int = 512  # rows that it reads, at most; three weeks of hours
    fewest_context: int = 32  # with fewer, the smoother forecasts alone
    new_forecasts: int = 2048  # last rows after the training part that it forecasts in one call
    model_weight: float = 0.5  # in the centre and the spread, against the smoother
    model_spread: float = 1.0  # the factor on their joint spread

    # Single rows and flat runs.
    spike_side: int = 4  # neighbours each way; more would delay a stream for little gain
    ordinary_steps: float = 2  # at either end, a spike must exceed this many, because one side is missing
    harmless_run: int = 5  # equal values in a row, which rounding alone produces
    run_ahead: int = 32  # a run is flagged from its start only if it is this short, which bounds the delay
    longest_run: int = 500  # runs are not told apart beyond this, which bounds the history
    fewest_changes: int = 12  # a channel that changed less often in training is a setpoint, and may stand still
    resting: float = 0.9  # so may one that held a single value for this share of the rows, as rare counts do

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
