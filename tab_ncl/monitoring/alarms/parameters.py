"""Every number that the alarms were tuned in. Sizes are in spreads of a forecast's errors, and lengths in rows."""

from dataclasses import dataclass

from tab_ncl.monitoring.alarms.holidays import calendars
from tab_ncl.settings import setting


@dataclass(frozen=True)
class Parameters:
    period: int = setting(0, "rows in a season, for a series without timestamps", low=0, high=10**6)
    holidays: tuple[str, ...] = setting(
        (), "countries such as DE or US-CA, dates, or files of dates", convert=calendars
    )
    relearn: bool = setting(False, "whether a lasting change becomes the new normal")
    forecasts: int = setting(128, "last rows of the training part that the model forecasts", low=0, high=10**6)

    # The smoothers.
    level_gains: tuple[float, ...] = (0.02, 0.08, 0.2, 0.4, 0.65, 0.95)  # the choices for the next row's forecast
    season_gains: tuple[float, ...] = (0.03, 0.12, 0.3)
    slope_gains: tuple[float, ...] = (0.0, 0.01, 0.05)  # as a share of the level's; 0 is no trend at all
    first_gains: tuple[float, float, float] = (0.2, 0.12, 0.01)  # of those three, where the search starts
    powers: tuple[float, ...] = (0.0, 0.5)  # Box-Cox's, for noise that grows as the value does, or as a count's does
    offset: float = 0.02  # of the mean, added first, so that a zero is far but not infinitely so
    count_offset: float = 5  # or this many steps of the grid, at which small counts are as noisy as large ones
    search_rows: int = 2000  # the last of the training part, that the choices are made on
    search_cycles: int = 6  # or this many of the longest season, if that is more
    season_margin: float = 0.02  # the likelihood that a season must add to a row, since its cycles are few
    season_explains: float = 0.7  # or the share of the slow departures that it may leave
    fault: float = 4.5  # a larger error teaches nothing, so that it does not echo
    influence: float = 2.0  # a smaller one counts as this much at most
    spread_rows: int = 64  # that the spread of the next row's error is averaged over
    baseline_rows: int = 1500  # and the lasting expectation's, and the usual size of the noise
    unsettled: float = 2.5  # times that size; a wider spread was left by a fault, and is averaged as a young one is
    young_rows: int = 12  # the first spread counts as this many rows, and is doubled at first because it is a guess
    settling: float = 0.2  # of the rows that a slow level takes to follow: for so long its first errors are doubted
    noise_evidence: float = 7  # rows times the squared log ratio that shows an hour or weekday to be noisier
    smallest_spread: float = 0.5  # in steps of the channel's grid
    rounding: float = 1e-5  # of the level of a channel that stood still: a smaller change is no event
    quick_patience: int = 4  # faults in a row after which the next row's forecast follows them
    patience_days: float = 2  # and after which the lasting expectation does, if it relearns
    plain_patience: int = 32  # the same without a calendar
    lasting_days: float = 4  # that its level takes to follow a small change
    lasting_rows: int = 500  # the same without a calendar
    lasting_season_gain: float = 0.15
    return_patiences: int = 8  # for this many times as long, a return to the former level is no event
    far_from_lasting: float = 3  # nor is a step back to the lasting expectation from this far away
    adopted_after: int = 3  # an error in this many cycles running, at one phase, is the new season

    # Special days.
    holiday_room: float = 1.5  # a holiday may be this many times as far off, as a logarithm, as those in training
    unknown_holiday: tuple[float, float] = (0.2, 1.5)  # the shares of an ordinary day, until two have been seen
    yearly_size: float = 3  # deviations by which a date must differ in most years to have an expectation of its own

    # Evidence, and its calibration.
    lengths: tuple[int, ...] = (1, 4, 16, 64, 256)  # that it is averaged over
    longest_days: float = 1.6  # but not over more than this, for rows that are under a day apart
    still_shows: float = 0.5  # the share of a long mean that each shorter one must reach, so that an event ends
    tests: float = 0.85  # how many independent tests one channel amounts to, found by simulation
    calibration_rows: int = 100_000  # the last of the training part; more change a tail little
    tail_freedoms: tuple[float, ...] = (8, 11, 15, 22, 35, 60)  # of Student's t, the lightest tail that is believed
    share_freedom: float = 5  # that of a share of a few tries, whose tail is a binomial's
    usual_freedom: tuple[float, float] = (11, 0.35)  # that of real series, and the spread of its logarithm
    tail_rows: tuple[int, int] = (300, 1000)  # from this many errors on, their own peaks may show a heavier tail
    # The second is for daily and slower rows, where the few large errors are mostly holidays, and worth a flag.
    tail_faults: int = 3  # but only on a side that has this many faults
    burst_rows: int = 4  # errors that are this close are one peak, so that a few bursts do not make up a tail
    widening: float = 1.7  # the most that peaks which recur may widen it; by more, repeated faults would hide
    overlap: float = 0.3  # the power of a length by which its overlapping windows are fewer chances than rows
    steadiness: float = 0.8  # the usual spread's weight against the present one, for rows under a day apart
    gap: float = 3  # peaks this many times as high as the next are faults
    most_faults: float = 0.04  # unless they fill more than this share of the rows
    block_rows: int = 32  # or twice the length: the tail of a mean is read from the peak of each such block
    fewest_blocks: int = 8
    high_peaks: float = 0.75  # the quantile of those peaks from which it falls off; faults lie above it
    lasting_doubt: float = 0.6  # the factor on how slowly it falls
    noise_doubt: float = 2.0  # the same for noise and relations, whose regimes are many and seldom faults
    daily_weight: float = 0.8  # of `level` in daily rows, where it mostly repeats the test that `spike` makes
    habit_days: float = 10  # a mean that is reached once in this many days is the series' habit
    habit_rows: int = 2000  # the same without a calendar
    fewest_of_a_habit: int = 3
    habit_rarity: float = 7.7  # which is under any default threshold for rows of under a day
    usual_rank: int = 12  # and the event of this rank
    usual_rarity: float = 6.5  # has this rarity at least, so that one of two fifths more is an alarm
    outstanding_spike: float = 0.55  # the factor on that rarity for one step, since steps are burstier than levels
    least_usual: float = 2.5  # unless it is under this many deviations of the means
    ranked_rows: int = 1000  # with fewer, the event of that rank is mere noise
    burst_apart: int = 16  # rows between two events that count as separate
    caps: tuple[float, float] = (2, 6)  # times an alarm's size: the most that a row adds to a mean of noise, or another
    gross_noise: float = 3.4  # of the noise signal, which an error of the size of a fault exceeds
    linear_up_to: float = 30  # a score grows by its logarithm beyond this, where a tail is only a guess

    # The other signals.
    harmless_run: int = 5  # equal values in a row, which rounding alone produces
    flat_weight: float = 0.75  # long runs come in spells, so they are less rare than their tail says
    resting: float = 0.9  # a channel that held one value for this share of the rows may stand still, as rare counts do
    expected_still: float = 0.02  # of the range: so may a row that is this near to its season
    relation_rows: int = 128  # the fewest that a regression is trusted from
    related: float = 0.5  # the others must explain a channel to within this share of its deviation
    longest_cycle: int = 128  # a longer period is judged by windows of this length
    cycles_in_training: int = 10
    reference: int = 512  # training windows that a cycle is compared with
    smallest_distance: float = 0.15  # of a cycle's size; rounding and a shift of phase reach it

    # A backbone's forecasts.
    model_context: int = 512  # rows that it reads, at most; three weeks of hours
    fewest_context: int = 32  # with fewer, the smoother forecasts alone
    new_forecasts: int = 2048  # last rows after the training part that it forecasts in one call
    model_weight: float = 0.5  # in the centre and the spread, against the smoother
