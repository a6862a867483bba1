"""Holt-Winters smoothing that a fault cannot mislead: one channel's forecast for each row, from the rows before it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tab_ncl.monitoring.alarms.parameters import Parameters


@dataclass(frozen=True)
class Gains:
    level: float
    season: float
    slope: float
    spread_rows: int
    smallest_spread: float = 0.0


@dataclass(frozen=True)
class State:
    """What the smoother knows after a row."""

    time: float
    level: float
    slope: float
    spread: float
    profiles: list[np.ndarray]
    """For the shorter and the longer season, what each phase adds. An absent season has one phase."""
    misses: list[np.ndarray]
    """For each phase, in how many cycles running it was a fault. The sign is the fault's."""
    warming: float = 0.0
    """Steps until the end of the cycles that the profiles were first fitted on."""
    warm_up_cycles: float = 0.0
    age: float = 0.0
    """Steps since the start."""
    unseen: float = 0.0
    """Steps since a row last moved the level."""
    fault_rows: int = 0
    fault_size: float = 0.0
    fault_spread: float = 0.0
    former_level: float = 0.0
    """Where it was when a lasting change was accepted."""
    former_spread: float = 0.0
    former_rows: int = 0
    """For how much longer the level may return."""
    baseline_scale: float = 0.0
    """The spread's own long mean."""


class Inputs(NamedTuple):
    """Each is (T,)."""

    values: np.ndarray
    """NaN where there is nothing to learn from."""
    times: np.ndarray
    """In steps."""
    short_phases: np.ndarray
    long_phases: np.ndarray
    noise: np.ndarray
    """How noisy each row's time of the day or week is, against 1 for an ordinary one."""
    patience: np.ndarray
    """The rows after which a fault becomes the new normal. 0 for never."""


class Forecast(NamedTuple):
    centre: np.ndarray
    spread: np.ndarray
    baseline_scale: np.ndarray
    """What the spread usually is."""


def smooth(rows: Inputs, state: State, gains: Gains, params: Parameters) -> tuple[Forecast, State]:
    """Return the forecast of each row, and the state after the last.

    Each row goes through these steps, which are marked below. They stay in one loop, on plain floats and local names,
    because a call for each step would double the time of `detect`.

    1. Forecast: centre = level + short season + long season, and size = |value - centre| / width.
    2. Return: if the level moved lately and the value fits the former level again, go back to that.
    3. Learn, from an ordinary row. With `pull` the error clipped at `influence` widths:
       level += alpha * pull, slope += beta * pull, season += gamma * pull.
    4. Or count a fault. After `patience` faults in a row, the level moves by their mean. A phase that is at fault in
       `adopted_after` cycles running takes the new value.
    5. Update the spread: spread += (clipped error - spread) / rows. Its own long mean is the baseline scale.
    """
    alpha, gamma, beta, smallest = gains.level, gains.season, gains.slope * gains.level, gains.smallest_spread
    fault, influence, spread_rows, young = params.fault, params.influence, gains.spread_rows, params.young_rows
    baseline_scale, baseline_rows, unsettled = state.baseline_scale, params.baseline_rows, params.unsettled
    # The mean size of a standard normal error, when it too is clipped.
    clipped_mean = math.sqrt(2 / math.pi) * -math.expm1(-(influence**2) / 2) + influence * math.erfc(influence / 2**0.5)
    time, level, slope, spread = state.time, state.level, state.slope, state.spread
    warming, age, unseen = state.warming, state.age, state.unseen
    fault_rows, fault_size, fault_spread = state.fault_rows, state.fault_size, state.fault_spread
    former_level, former_spread, former_rows = state.former_level, state.former_spread, state.former_rows
    short, long, short_misses, long_misses = (each.tolist() for each in (*state.profiles, *state.misses))
    settling = max(young, params.settling / alpha)
    period, has_short = len(long), len(short) > 1
    # Errors on the cycles that a profile was fitted to are smaller than those on new ones.
    in_sample = math.sqrt((state.warm_up_cycles - 1) / (state.warm_up_cycles + 1)) if state.warm_up_cycles > 1 else 1
    centres, spreads, baseline_scales = [], [], []

    for value, now, p, q, noise, patience in zip(*(each.tolist() for each in rows), strict=True):
        # 1. Forecast.
        steps, time = now - time, now
        if slope:
            level, former_level = level + slope * steps, former_level + slope * steps
        steps = steps if steps > 0 else -steps
        age, unseen, warming, former_rows = age + steps, unseen + steps, warming - steps, former_rows - 1
        seasonal = short[p] + long[q]
        doubt = settling / (age + settling)
        doubt = 1 + doubt * doubt
        unit = spread * noise * doubt
        unit = unit if unit > smallest else smallest
        width = unit * math.sqrt(1 + (unseen - 1) * alpha * alpha) if unseen > 1 else unit
        error = value - level - seasonal
        size = abs(error) / width
        # 2. Return.
        if former_rows > 0 and abs(value - former_level - seasonal) < influence * former_spread * noise < abs(error):
            error = value - former_level - seasonal
            level, spread, former_rows, size = former_level, former_spread, 0, abs(error) / width
        centres.append(level + seasonal)
        spreads.append(width)
        baseline_scales.append(baseline_scale * noise)

        # 3. Learn.
        if size <= fault:
            pull = (error if size <= influence else error * influence / size) / (noise * noise if noise > 1 else 1.0)
            drift = (unseen - 1) * alpha * alpha if unseen > 1 else 0.0  # the level's added variance, as Kalman has it
            gain = (alpha + drift) / (1 + drift)
            gain = gain if gain * (age + young) > 1 else 1 / (age + young)  # a young level is the mean so far
            level += gain * pull
            slope += beta * pull / (unseen if unseen > 1 else 1.0)
            if warming <= 0 and period > 1:
                pull *= (1 - 0.8 * gain) * (min(former_spread / spread, 1.0) if former_rows > 0 else 1.0)
                long[q] += (gamma if gamma * (age + period) > period else period / (age + period)) * pull
                if has_short:
                    short[p] += gamma * pull / 2
                short_misses[p] = long_misses[q] = 0
            unseen = fault_rows = 0
        # 4. Count a fault. The size of a blank row is NaN, and so is neither.
        elif size > fault:
            fault_rows += 1
            recent = 1 / min(fault_rows, max(patience // 2, 1))
            scatter = abs(error - fault_size) if fault_rows > 1 else 0.0
            fault_spread += recent * (scatter - fault_spread)
            fault_size += recent * (error - fault_size)
            if 0 < patience <= fault_rows:
                if former_rows <= 0:
                    former_level, former_spread = level, max(spread, smallest)
                former_rows = params.return_patiences * patience
                level, spread = level + fault_size, max(spread, fault_spread)
                unseen = fault_rows = 0
            elif patience and warming <= 0:
                sign = 1 if error > 0 else -1
                for profile, misses, phase in ((short, short_misses, p), (long, long_misses, q)):
                    is_same_side = misses[phase] * sign > 0
                    misses[phase] = misses[phase] + sign if is_same_side else sign
                    if abs(misses[phase]) >= params.adopted_after and 2 * fault_rows <= len(profile):
                        profile[phase], short_misses[p], long_misses[q] = profile[phase] + error, 0, 0
                        break
            if fault_rows != 1:
                continue
        else:
            continue
        # 5. Update the spread. Of a run of faults, only the first counts.
        size *= doubt / in_sample if warming > 0 else doubt
        used = spread if spread * noise > smallest else smallest / noise
        seen = used * (size if size < influence else influence) / clipped_mean
        is_unsettled = spread > unsettled * baseline_scale > 0 and age > spread_rows
        spread += (seen - spread) / (young if is_unsettled else age + young if age < spread_rows else spread_rows)
        rows_of_baseline = age + spread_rows if age + spread_rows < baseline_rows else baseline_rows
        baseline_scale += ((unsettled * baseline_scale if is_unsettled else spread) - baseline_scale) / rows_of_baseline

    profiles, misses = [np.array(short), np.array(long)], [np.array(short_misses), np.array(long_misses)]
    ages, of_fault = (warming, state.warm_up_cycles, age, unseen), (fault_rows, fault_size, fault_spread)
    of_former = former_level, former_spread, former_rows
    after = State(time, level, slope, spread, profiles, misses, *ages, *of_fault, *of_former, baseline_scale)
    return Forecast(*map(np.array, (centres, spreads, baseline_scales))), after
