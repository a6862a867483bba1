"""Cutting a long series into parts, and sharing the work out evenly. Both depend on the series alone."""

import heapq
import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeVar

from tab_ncl.benchmark.suites.base import Extent

VALUES_IN_A_PART = 1_000_000  # rows times channels; a larger series would keep one worker busy long after the rest

Unit = TypeVar("Unit", bound=Hashable)


class Part(NamedTuple):
    """One of `out_of` equal shares of a series' channels. `number` counts from 0."""

    number: int = 0
    out_of: int = 1

    def channels(self, count: int) -> range:
        """Return the part's channels, in a series that has `count` of them."""
        return range(count * self.number // self.out_of, count * (self.number + 1) // self.out_of)


def parts_of(extent: Extent) -> list[Part]:
    """Return the parts of a series of that size. A part has at least one channel."""
    count = min(extent.channels, math.ceil(extent.rows * extent.channels / VALUES_IN_A_PART))
    return [Part(number, count) for number in range(count)]


def balanced(costs: Mapping[Unit, float], shards: int) -> list[list[Unit]]:
    """Share the units among shards: the costliest first, each to the shard that has least so far."""
    loads: list[tuple[float, int]] = [(0.0, shard) for shard in range(shards)]
    shares: list[list[Unit]] = [[] for _ in loads]
    for unit in sorted(costs, key=lambda unit: -costs[unit]):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + costs[unit], shard))
        shares[shard].append(unit)
    return shares
