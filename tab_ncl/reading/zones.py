"""What the world's time zones say about a series' clock."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

Offsets = list[list[float]]
"""Some instants, each with its offset from UTC. Both are in seconds."""

_SAMPLES = 12  # enough to see both summer and winter time in a year of rows
_DAYTIME = range(5, 22)  # the hours in which no zone changes its clocks


@cache
def _zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in sorted(available_timezones()) if "/" in name]


@lru_cache(4096)
def clocks_move(local: float, seconds: int) -> bool:
    """Whether the clocks of any zone skip that local time (`seconds` is positive) or repeat it (negative)."""
    before = datetime(1970, 1, 1) + timedelta(seconds=local)
    if before.hour in _DAYTIME:
        return False
    after = before.replace(fold=1)  # at a change, the fold chooses between the old offset and the new one
    move = timedelta(seconds=seconds)
    return any(zone.utcoffset(after) - zone.utcoffset(before) == move for zone in _zones())  # type: ignore[operator]


def sampled_offsets(instants: np.ndarray, local: np.ndarray) -> Offsets:
    """Return the offsets of a few rows that are spread over the table."""
    known = np.column_stack([instants, (local - instants).round()])[np.isfinite(instants)]
    rows = np.linspace(0, len(known) - 1, min(len(known), _SAMPLES)).astype(int)
    return known[rows].tolist()


def in_saved_zone(instants: np.ndarray, local: np.ndarray, saved: Offsets) -> np.ndarray:
    """Return new rows' local times in the zone that the source had when its offsets were `saved`.

    They stay as written if one zone has both their offsets and the saved ones, as after a change to summer time.
    """
    new = sampled_offsets(instants, local)
    saved_offsets = {offset for _, offset in saved}
    if {offset for _, offset in new} <= saved_offsets or _zone_of(saved + new):
        return local
    if len(saved_offsets) == 1:
        return instants + saved_offsets.pop()
    zone = _zone_of(saved)
    if zone is None:
        return local
    return in_zone(instants, zone)


def in_zone(instants: np.ndarray, zone: ZoneInfo | str) -> np.ndarray:
    """Return what the zone's clocks showed at those instants, in seconds since 1970."""
    times = pd.to_datetime(instants, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    return (times - pd.Timestamp(0)).total_seconds().to_numpy()


def _zone_of(offsets: Sequence[Sequence[float]]) -> ZoneInfo | None:
    """Return a zone that has all those offsets at their instants, if there is one."""
    moments = [(datetime.fromtimestamp(instant, UTC), timedelta(seconds=offset)) for instant, offset in offsets]
    for zone in _zones():
        if all(moment.astimezone(zone).utcoffset() == offset for moment, offset in moments):
            return zone
    return None
