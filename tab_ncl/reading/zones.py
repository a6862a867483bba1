"""What the world's time zones say about a series' clock."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

Offsets = list[list[float]]
_SAMPLES = 12


@cache
def _zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in sorted(available_timezones()) if "/" in name]


@lru_cache(4096)
def clocks_move(local: float, seconds: int) -> bool:
    """Whether the clocks of any zone skip that local time (`seconds` is positive) or repeat it (negative)."""
    before = datetime(1970, 1, 1) + timedelta(seconds=local)
    after = before.replace(fold=1)
    move = timedelta(seconds=seconds)
    return not 4 < before.hour < 22 and any(z.utcoffset(after) - z.utcoffset(before) == move for z in _zones())  # type: ignore[operator]


def sampled_offsets(instants: np.ndarray, local: np.ndarray) -> Offsets:
    known = np.column_stack([instants, (local - instants).round()])[np.isfinite(instants)]
    return known[np.linspace(0, len(known) - 1, min(len(known), _SAMPLES)).astype(int)].tolist()


def in_saved_zone(instants: np.ndarray, local: np.ndarray, saved: Offsets) -> np.ndarray:
    """Return the rows' local times in the zone that was saved.

    Local times stay as written if one zone has both their offsets and the saved ones.
    """
    new = sampled_offsets(instants, local)
    usual = {offset for _, offset in saved}
    if {offset for _, offset in new} <= usual or _zone_of(saved + new):
        return local
    if len(usual) == 1 or not (zone := _zone_of(saved)):
        return instants + saved[-1][1] if len(usual) == 1 else local
    return in_zone(instants, zone)


def in_zone(instants: np.ndarray, zone: ZoneInfo | str) -> np.ndarray:
    """Return what the zone's clocks showed at those instants, in seconds since 1970."""
    times = pd.to_datetime(instants, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    return (times - pd.Timestamp(0)).total_seconds().to_numpy()


def _zone_of(offsets: Sequence[Sequence[float]]) -> ZoneInfo | None:
    moments = [(datetime.fromtimestamp(instant, UTC), timedelta(seconds=offset)) for instant, offset in offsets]
    return next((z for z in _zones() if all(at.astimezone(z).utcoffset() == offset for at, offset in moments)), None)
