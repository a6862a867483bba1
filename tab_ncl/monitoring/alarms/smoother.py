"""Holt-Winters smoothing that a fault cannot mislead: one channel's forecast for each row, from the rows before it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tab_ncl.detectors.state import stored_as
from tab_ncl.monitoring.alarms.parameters import Parameters

_TAKEN_BY_THE_LEVEL = 0.8  # the seasons learn less from an error, by this share of what the level has taken of it


@dataclass(frozen=True)
class Gains:
    """How fast a smoother learns.

    Attributes:
        level: Alpha: the share of an error that the level takes on.
        season: Gamma: the same for the row's phase in each season.
        slope: The slope's gain beta, as a share of alpha. With 0 there is no trend.
        spread_rows: The rows that the spread is averaged over.
        smallest_spread: The spread is never taken to be less than this.
    """

    level: float
    season: float
    slope: float
    spread_rows: int
    smallest_spread: float = 0.0


@dataclass(frozen=True)
class State:
    """What the smoother knows after a row. Times are in steps, and values are on the channel's own scale.

    Attributes:
        time: The time of that row.
        level: The value without the seasons.
        slope: The level's change in a step.
        spread: The deviation of the latest errors.
        profiles: For the shorter and the longer season, what each phase adds. An absent season has one phase.
        fault_streaks: For each of those phases, in how many cycles running it was a fault. The sign is the fault's.
        warming: The time until the end of the cycles that the profiles were first fitted on.
        warm_up_cycles: How many cycles those were.
        age: The time since the start.
        unseen: The time since a row last moved the level.
        fault_rows: How many of the latest rows were faults.
        fault_size: The mean error of those rows.
        fault_spread: The scatter of those errors about that mean.
        former_level: The level before the last lasting change that was accepted.
        former_spread: The spread before that change.
        former_rows: For how many more rows the level may return there.
        baseline_scale: The spread's own long mean.
    """

    time: float
    level: float
    slope: float
    spread: float
    profiles: list[np.ndarray]
    fault_streaks: list[np.ndarray] = field(metadata=stored_as("misses"))
    warming: float = 0.0
    warm_up_cycles: float = 0.0
    age: float = 0.0
    unseen: float = 0.0
    fault_rows: int = 0
    fault_size: float = 0.0
    fault_spread: float = 0.0
    former_level: float = 0.0
    former_spread: float = 0.0
    former_rows: int = 0
    baseline_scale: float = 0.0


class Inputs(NamedTuple):
    """The rows to smooth. Each field is (T,).

    Attributes:
        values: On the channel's own scale, and NaN where there is nothing to learn from.
        times: In steps since the training part began.
        short_phases: Each row's phase in the shorter season.
        long_phases: Its phase in the longer season.
        noise: How noisy its time of the day or week is, against 1 for an ordinary one.
        patience: After how many faults in a row the level follows them. With 0 it never does.
    """

    values: np.ndarray
    times: np.ndarray
    short_phases: np.ndarray
    long_phases: np.ndarray
    noise: np.ndarray
    patience: np.ndarray


class Forecast(NamedTuple):
    """Each row's expected value, the deviation of its error, and what that deviation usually is. Each is (T,)."""

    centre: np.ndarray
    spread: np.ndarray
    baseline_scale: np.ndarray


def smooth(rows: Inputs, state: State, gains: Gains, params: Parameters) -> tuple[Forecast, State]:
    """Return the forecast of each row, and the state after the last.

    Each row goes through these steps, which are marked below. They stay in one loop, on plain floats and local names
    and without `min` or `max`, because a call for each step would double the time of `detect`.

    1. Forecast: centre = level + short season + long season, and size = |value - centre| / width.
    2. Return: if the level moved lately and the value fits the former level again, go back to that.
    3. Learn, from an ordinary row. With `pull` the error clipped at `influence` widths:
       level += alpha * pull, slope += beta * pull, season += gamma * pull.
    4. Or count a fault. After `patience` faults in a row, the level moves by their mean. A phase that is at fault in
       `adopted_after` cycles running takes the new value.
    5. Update the spread: spread += (clipped error - spread) / rows. Its own long mean is the baseline scale.
    """
    alpha = gains.level
    beta = gains.slope * gains.level
    gamma = gains.season
    smallest = gains.smallest_spread
    spread_rows = gains.spread_rows
    fault = params.fault
    influence = params.influence
    young_rows = params.young_rows
    baseline_rows = params.baseline_rows
    unsettled = params.unsettled
    settling = max(young_rows, params.settling / alpha)
    clipped_mean = _mean_clipped_size(influence)
    in_sample = _in_sample_share(state.warm_up_cycles)

    time = state.time
    level = state.level
    slope = state.slope
    spread = state.spread
    baseline_scale = state.baseline_scale
    warming = state.warming
    age = state.age
    unseen = state.unseen
    fault_rows = state.fault_rows
    fault_size = state.fault_size
    fault_spread = state.fault_spread
    former_level = state.former_level
    former_spread = state.former_spread
    former_rows = state.former_rows
    short, long = (profile.tolist() for profile in state.profiles)
    short_streaks, long_streaks = (streaks.tolist() for streaks in state.fault_streaks)
    period = len(long)
    has_short_season = len(short) > 1

    centres = []
    spreads = []
    baseline_scales = []
    for value, now, short_phase, long_phase, noise, patience in zip(*(each.tolist() for each in rows), strict=True):
        # 1. Forecast.
        steps = now - time
        time = now
        if slope:
            level += slope * steps
            former_level += slope * steps
        if steps < 0:
            steps = -steps
        age += steps
        unseen += steps
        warming -= steps
        former_rows -= 1
        seasonal = short[short_phase] + long[long_phase]

        youth = settling / (age + settling)
        doubt = 1 + youth * youth  # falls from 2 to 1 as the smoother settles
        width = spread * noise * doubt
        if width < smallest:
            width = smallest
        drift = 0.0  # the variance that the level has gained while unseen, as in a Kalman filter
        if unseen > 1:
            drift = (unseen - 1) * alpha * alpha
            width *= math.sqrt(1 + drift)
        error = value - level - seasonal

        # 2. Return.
        if former_rows > 0:
            former_error = value - former_level - seasonal
            if abs(former_error) < influence * former_spread * noise < abs(error):
                error = former_error
                level = former_level
                spread = former_spread
                former_rows = 0
        size = abs(error) / width
        centres.append(level + seasonal)
        spreads.append(width)
        baseline_scales.append(baseline_scale * noise)

        # 3. Learn.
        if size <= fault:
            pull = error
            if size > influence:
                pull = error * influence / size
            if noise > 1:
                pull /= noise * noise
            gain = (alpha + drift) / (1 + drift)
            if gain * (age + young_rows) <= 1:  # a young level is the mean so far
                gain = 1 / (age + young_rows)
            level += gain * pull
            if unseen > 1:
                slope += beta * pull / unseen
            else:
                slope += beta * pull

            if warming <= 0 and period > 1:
                share = 1 - _TAKEN_BY_THE_LEVEL * gain
                if former_rows > 0 and former_spread < spread:  # after a change, the seasons learn cautiously
                    share *= former_spread / spread
                pull *= share
                if gamma * (age + period) > period:
                    long[long_phase] += gamma * pull
                else:  # a young profile is the mean so far
                    long[long_phase] += period / (age + period) * pull
                if has_short_season:
                    short[short_phase] += gamma * pull / 2
                short_streaks[short_phase] = 0
                long_streaks[long_phase] = 0
            unseen = 0
            fault_rows = 0

        # 4. Count a fault.
        elif size > fault:
            fault_rows += 1
            weight = 1 / min(fault_rows, max(patience // 2, 1))  # the later half of a run says where it has settled
            scatter = abs(error - fault_size) if fault_rows > 1 else 0.0
            fault_spread += weight * (scatter - fault_spread)
            fault_size += weight * (error - fault_size)
            if 0 < patience <= fault_rows:
                if former_rows <= 0:
                    former_level = level
                    former_spread = max(spread, smallest)
                former_rows = params.return_patiences * patience
                level += fault_size
                spread = max(spread, fault_spread)
                unseen = 0
                fault_rows = 0
            elif patience and warming <= 0:
                seasons = ((short, short_streaks, short_phase), (long, long_streaks, long_phase))
                _adopt_if_recurring(seasons, error, fault_rows, params)
            if fault_rows != 1:  # of a run of faults, only the first counts in the spread
                continue

        else:  # the row is blank, so its size is NaN
            continue

        # 5. Update the spread.
        if warming > 0:
            size *= doubt / in_sample
        else:
            size *= doubt
        if size > influence:
            size = influence
        used_spread = spread if spread * noise > smallest else smallest / noise
        seen_spread = used_spread * size / clipped_mean

        highest_settled = unsettled * baseline_scale
        if spread > highest_settled > 0 and age > spread_rows:
            spread += (seen_spread - spread) / young_rows
            settled_spread = highest_settled
        else:
            averaged_rows = age + young_rows if age < spread_rows else spread_rows
            spread += (seen_spread - spread) / averaged_rows
            settled_spread = spread
        averaged_rows = age + spread_rows
        if averaged_rows > baseline_rows:
            averaged_rows = baseline_rows
        baseline_scale += (settled_spread - baseline_scale) / averaged_rows

    after = State(
        time=time,
        level=level,
        slope=slope,
        spread=spread,
        profiles=[np.array(short), np.array(long)],
        fault_streaks=[np.array(short_streaks), np.array(long_streaks)],
        warming=warming,
        warm_up_cycles=state.warm_up_cycles,
        age=age,
        unseen=unseen,
        fault_rows=fault_rows,
        fault_size=fault_size,
        fault_spread=fault_spread,
        former_level=former_level,
        former_spread=former_spread,
        former_rows=former_rows,
        baseline_scale=baseline_scale,
    )
    return Forecast(np.array(centres), np.array(spreads), np.array(baseline_scales)), after


def _adopt_if_recurring(
    seasons: tuple[tuple[list[float], list[int], int], ...], error: float, fault_rows: int, params: Parameters
) -> None:
    """Count a fault at its phase. If it has come in enough cycles running, add it to that season's profile.

    `seasons` has the profile, the fault streaks and the row's phase of each season, the shorter one first. A fault that
    has lasted `fault_rows` is no part of a season that is less than twice as long.
    """
    sign = 1 if error > 0 else -1
    for profile, streaks, phase in seasons:
        if streaks[phase] * sign > 0:
            streaks[phase] += sign
        else:
            streaks[phase] = sign
        if abs(streaks[phase]) >= params.adopted_after and 2 * fault_rows <= len(profile):
            profile[phase] += error
            for _, each_streaks, each_phase in seasons:
                each_streaks[each_phase] = 0
            return


def _mean_clipped_size(limit: float) -> float:
    """Return the mean size of a standard normal error that is clipped at `limit`."""
    within = math.sqrt(2 / math.pi) * -math.expm1(-(limit**2) / 2)
    beyond = limit * math.erfc(limit / 2**0.5)
    return within + beyond


def _in_sample_share(cycles: float) -> float:
    """Return how large a seasonal profile's errors are on the cycles that it was fitted to, relative to new cycles.

    The profile is the mean of n = `cycles` cycles. If the noise has variance 1, the error on one of those cycles has
    variance (n - 1) / n, and the error on a new cycle has (n + 1) / n. This is the root of their ratio.
    """
    if cycles <= 1:
        return 1
    return math.sqrt((cycles - 1) / (cycles + 1))
