"""The benchmark. A plugin adds a `Metric`, or a `Suite` with its `Protocol`.

One series goes through these packages in turn: `suites` reads it, `runs` scores it and stores the scores, `metrics`
evaluates them, and `results` turns the rows into tables. `report`, `audit` and `boards` build on those tables.
"""

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.metrics.registry import find_metric
from tab_ncl.benchmark.suites.base import Entry, Series, Suite
from tab_ncl.benchmark.suites.registry import find_suite

__all__ = ["Entry", "Metric", "Protocol", "Series", "Suite", "find_metric", "find_suite"]
