"""The alarms' settings and tuned numbers. Sizes are in spreads of a forecast's errors, and lengths are in rows."""

from dataclasses import dataclass

from tab_ncl.monitoring.alarms.holidays import calendars
from tab_ncl.settings import setting


@dataclass(frozen=True)
class Parameters:
    """The first four fields are the user's settings. docs/alarms.md says on which series the others were chosen."""

    period: int = setting(0, "rows in a season, for a series without timestamps", low=0, high=10**6)
    holidays: tuple[str, ...] = setting(
        (), "countries such as DE or US-CA, dates, or files of dates", convert=calendars
    )
    relearn: bool = setting(False, "whether a lasting change becomes the new normal")
    forecasts: int = setting(128, "last rows of the training part that the model forecasts", low=0, high=10**6)

    # Choosing a channel's model.
    level_gains: tuple[float, ...] = (0.02, 0.08, 0.2, 0.4, 0.65, 0.95)  # the quick smoother's choices for its level,
    season_gains: tuple[float, ...] = (0.03, 0.12, 0.3)  # for its seasons,
    slope_gains: tuple[float, ...] = (0.0, 0.01, 0.05)  # and for its slope, as a share of the level's gain
    first_gains: tuple[float, float, float] = (0.2, 0.12, 0.01)  # where the search for those three starts
    powers: tuple[float, ...] = (0.0, 0.5)  # Box-Cox powers, for noise that grows as the value does, or as a count's
    offset: float = 0.02  # share of the mean that is added before that transform, so that a zero is not infinitely far
    count_offset: float = 5  # or this many steps of the resolution, at which small counts are as noisy as large ones
    search_rows: int = 2000  # the model is chosen on this many of the last training rows,
    search_cycles: int = 6  # or on this many cycles of the longest season, if that is more
    season_margin: float = 0.02  # the log-likelihood a row that a season must add, since its cycles are few
    season_explains: float = 0.7  # a season is also kept if it leaves less than this share of the slow departures

    # The smoothers.
    fault: float = 4.5  # a larger error is a fault, and teaches nothing, so that it does not echo
    influence: float = 2.0  # any other error is clipped to this before it is learnt from
    spread_rows: int = 64  # the quick smoother's spread is averaged over this many rows
    baseline_rows: int = 1500  # the lasting smoother's spread, and the baseline scale, are averaged over this many
    unsettled: float = 2.5  # a spread of this many baseline scales was left by a fault, and is forgotten quickly
    young_rows: int = 12  # the first spread counts as this many rows, and is doubled at first because it is a guess
    settling: float = 0.2  # a slow level's first errors are doubted for this share of the rows that it takes to follow
    noise_evidence: float = 7  # an hour or weekday has noise of its own once rows x (log ratio)^2 exceeds this
    smallest_spread: float = 0.5  # in steps of the channel's resolution
    rounding: float = 1e-5  # in a channel that stood still, a change of less than this share of its level is no event
    quick_patience: int = 4  # the quick smoother follows a change after this many faults in a row
    patience_days: float = 2  # the lasting smoother, if it relearns, follows after this many days of faults,
    plain_patience: int = 32  # or, without a calendar, after this many rows
    lasting_days: float = 4  # the lasting smoother's level takes this many days to follow a small change,
    lasting_rows: int = 500  # or, without a calendar, this many rows
    lasting_season_gain: float = 0.15
    return_patiences: int = 8  # for this many times the patience, a return to the former level is no event
    far_from_lasting: float = 3  # nor is a step back to the lasting expectation from further away than this
    adopted_after: int = 3  # a fault at one phase in this many cycles running becomes part of the season
    steadiness: float = 0.8  # in rows under a day apart: the baseline scale's weight against the present spread

    # Special days.
    holiday_room: float = 1.5  # a holiday may be this many times as far off, as a logarithm, as those in training
    unknown_holiday: tuple[float, float] = (0.2, 1.5)  # a holiday's shares of an ordinary day, until two have been seen
    yearly_size: float = 3  # deviations by which a date must differ in most years to have an expectation of its own

    # From signals to scores.
    lengths: tuple[int, ...] = (1, 4, 16, 64, 256)  # a signal is averaged over each of these,
    longest_days: float = 1.6  # but, beyond the first two, not over more than this many days
    still_shows: float = 0.5  # the share of a long mean that each shorter one must reach, so that an event ends
    level_cap: float = 6  # the most that one row adds to a mean, as a multiple of the mean that would be an alarm
    noise_cap: float = 2  # the same for the term `noise`
    gross_noise: float = 3.4  # an error of the size of a fault gives a larger noise signal than this
    daily_weight: float = 0.8  # the weight of `level` in daily rows, where it mostly repeats the test of `spike`
    tests: float = 0.85  # how many independent tests one channel amounts to, found by simulation
    linear_up_to: float = 30  # a score grows by its logarithm beyond this, where a tail is only a guess
    calibration_rows: int = 100_000  # only this many of the last training rows are used; more change a tail little

    # Student's t, which is the lightest tail that is believed.
    tail_freedoms: tuple[float, ...] = (8, 11, 15, 22, 35, 60)  # the choices for its degrees of freedom
    usual_freedom: float = 11  # the centre of their prior, which is what real series have
    freedom_spread: float = 0.35  # the deviation of their logarithm in that prior
    share_freedom: float = 5  # the only choice for a share of a few tries, whose tail is a binomial's

    # The tail of single errors.
    tail_rows: int = 300  # from this many errors on, their own peaks may show a heavier tail
    slow_tail_rows: int = 1000  # the same in daily and slower rows, whose few large errors are mostly worth a flag
    tail_faults: int = 3  # such a tail also needs this many faults on its side
    burst_rows: int = 4  # errors that are this close are one peak, so that a few bursts do not make up a tail
    widening: float = 1.7  # the most that peaks which recur may widen the tail; by more, repeated faults would hide
    gap: float = 3  # peaks that are this many times as high as the next one are faults, and no part of the tail,
    most_faults: float = 0.04  # unless they fill more than this share of the rows

    # The tail of means.
    overlap: float = 0.3  # overlapping windows are fewer chances of an alarm than rows, by their length to this power
    block_rows: int = 32  # the tail is read from the peaks of blocks of this many rows, or of twice the length
    fewest_blocks: int = 8  # a length with fewer blocks in training is not used
    high_peaks: float = 0.75  # the quantile of those peaks from which the tail falls off; faults lie above it
    lasting_doubt: float = 0.6  # the factor on the tail's scale, for the level of a channel that follows the calendar
    noise_doubt: float = 2.0  # the same for all other means, whose regimes are many and seldom faults
    habit_days: float = 10  # a size that is reached once in this many days is the series' habit,
    habit_rows: int = 2000  # or, without a calendar, once in this many rows,
    fewest_of_a_habit: int = 3  # if that makes at least this many events
    habit_log_period: float = 7.7  # a habit's score, which is under any default threshold for rows of under a day

    # Events that dwarf nearly all others, which are alarms however heavy the tail.
    usual_rank: int = 12  # the training event of this rank is the yardstick
    usual_log_period: float = 6.5  # it scores at least this, so that an event of two fifths more is an alarm
    outstanding_spike: float = 0.55  # the factor on that score for single errors, which are burstier than levels
    least_usual: float = 2.5  # the yardstick is never less than this many deviations
    ranked_rows: int = 1000  # with fewer training rows, the event of that rank is mere noise
    burst_apart: int = 16  # the rows between two events that count as separate

    # Standstills, relations and shapes.
    harmless_run: int = 5  # rounding alone produces this many equal values in a row
    flat_weight: float = 0.75  # long runs come in spells, so they are less rare than their tail says
    resting: float = 0.9  # a channel that held one value for this share of the rows may stand still, as rare counts do
    expected_still: float = 0.02  # so may a value that is within this share of the range of its expectation
    relation_rows: int = 128  # the fewest rows that a regression is trusted from
    related: float = 0.5  # the other channels must explain a channel to within this share of its deviation
    longest_cycle: int = 128  # a longer period is judged by windows of this length
    cycles_in_training: int = 10  # the fewest cycles that a shape is learnt from
    reference: int = 512  # how many training windows a cycle is compared with
    smallest_distance: float = 0.15  # of a cycle's size; rounding and a shift of phase reach this much

    # A backbone's forecasts.
    model_context: int = 512  # the most rows that it reads, which is three weeks of hours
    fewest_context: int = 32  # with fewer rows before it, a row is forecast by the smoother alone
    new_forecasts: int = 2048  # in one call, it forecasts only this many of the last rows after the training part
    model_weight: float = 0.5  # its weight against the smoother, in the centre and in the spread
