"""The band of values that would raise no alarm."""

import numpy as np

from tab_ncl.monitoring.alarms.observing import ERROR_TERMS, Observed
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.monitoring.alarms.state import FittedChannel

_WIDEST = 1e6  # spreads; keeps a band finite on a side that never raises an alarm


def band_of(
    fitted: FittedChannel, observed: Observed, raw: np.ndarray, log_period: float, params: Parameters
) -> np.ndarray:
    """Return one channel's expected, lowest and highest value (3, T), in its own units.

    The band is where both expectations allow a value to be. A value that one of them flags gets that one's band.

    Args:
        fitted: What was learnt about the channel.
        observed: What its rows showed.
        raw: (T,): its values.
        log_period: The log return period above which a row is an alarm.
        params: The alarms' parameters.
    """
    bands = []
    for term, (centre, spread, room) in zip(ERROR_TERMS, observed.expected, strict=False):
        limits = fitted.evidence[term].limits(observed.signals[term], len(raw), params.still_shows, log_period)
        bands.append(np.vstack([centre, centre + room + np.clip(limits, -_WIDEST, _WIDEST) * spread]))

    centres, lows, highs = np.swapaxes(bands, 0, 1)
    low = lows.max(0)
    high = highs.min(0)
    band = np.array([np.clip(centres[0], low, high), low, high])
    for own in bands:
        is_outside = (observed.y < own[1]) | (observed.y > own[2])
        band = np.where(is_outside, own, band)

    band = fitted.channel.scale.restored(band)
    was_never_negative = fitted.channel.lowest == 0
    if was_never_negative:
        band = np.maximum(band, np.where(raw < 0, -np.inf, 0))
    return band
