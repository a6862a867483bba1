"""Choosing which terms one channel gets, and calibrating each on the channel's training signals."""

from dataclasses import replace

import numpy as np

from tab_ncl.monitoring.alarms import return_periods
from tab_ncl.monitoring.alarms.expectation import Channel, Timeline
from tab_ncl.monitoring.alarms.observing import Observed
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.return_periods import Averaging
from tab_ncl.monitoring.alarms.signals import cycles_of, wrong_shape
from tab_ncl.monitoring.alarms.state import FittedChannel
from tab_ncl.signal.calendar import DAY
from tab_ncl.signal.levels import resolution_of


def calibrated(
    channel: Channel, observed: Observed, raw: np.ndarray, timeline: Timeline, step: float | None, params: Parameters
) -> FittedChannel:
    """Learn how rare each size of each term is in one channel.

    Args:
        channel: How the channel is forecast.
        observed: What its training rows showed.
        raw: (T,): its training values, which are NaN where blank.
        timeline: The times of those rows.
        step: The usual seconds between rows, if they have times.
        params: The alarms' parameters.
    """
    is_known = np.isfinite(raw) & ~channel.idle(raw, timeline)
    first = channel.first[0]
    # Errors on the cycles that the seasons were fitted to are too small, so later rows are used if there are any.
    is_warm = is_known & (timeline.steps > first.time + first.warming)
    used = is_warm if is_warm.any() else is_known
    normal = {name: signal[used] for name, signal in observed.signals.items()}

    if channel.is_a_share_of_few:
        params = replace(params, tail_freedoms=(params.share_freedom,))
    slow_rows = bool(step and step >= DAY)
    share_at_rest = np.mean(raw[is_known] == np.median(raw[is_known]))
    averaging = _averaging(len(raw), step, params)

    evidence = {"spike": return_periods.of_errors(normal["spike"], slow_rows, share_at_rest > 0.5, params)}
    if "level" in normal:
        doubt = params.lasting_doubt if channel.by_calendar else params.noise_doubt
        evidence["level"] = return_periods.of_means(normal["level"], averaging._replace(doubt=doubt), params)
        if slow_rows:
            evidence["level"] = evidence["level"].weighted(params.daily_weight)
    if "relation" in normal:
        evidence["relation"] = return_periods.of_means(normal["relation"], averaging, params)

    usual_noise = float(normal["noise"].mean())
    of_many_rows = averaging._replace(shortest=params.lengths[2])  # a few errors cannot show a change of noise
    evidence["noise"] = return_periods.of_means(normal["noise"] - usual_noise, of_many_rows, params)

    if resolution_of(raw[is_known]) and share_at_rest < params.resting:
        flat = return_periods.of_sizes(observed.signals["flat"], apart=0, floor=params.harmless_run)
        evidence["flat"] = flat.weighted(params.flat_weight)

    cycles = None if channel.by_calendar else cycles_of(observed.signals["imputed"], params)
    if cycles:
        distances = wrong_shape(cycles, observed.signals["imputed"], len(raw), np.arange(len(raw)) + 1)
        evidence["shape"] = return_periods.of_sizes(distances, cycles.length // 2, params.smallest_distance)
    return FittedChannel(channel, evidence, cycles, usual_noise, observed.smoothed)


def _averaging(rows: int, step: float | None, params: Parameters) -> Averaging:
    """Return how a signal is averaged by default, in that many training `rows` that are `step` seconds apart."""
    lengths = list(params.lengths)
    habit_rows: float = params.habit_rows
    if step:
        lengths = lengths[:2] + [length for length in lengths[2:] if length * step <= params.longest_days * DAY]
        habit_rows = params.habit_days * DAY / step
    habitual_events = max(int(rows / habit_rows), params.fewest_of_a_habit)
    return Averaging(lengths, shortest=1, doubt=params.noise_doubt, habitual_events=habitual_events)
