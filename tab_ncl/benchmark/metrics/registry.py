"""From a name to a metric."""

from functools import cache

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.discovery import registered_objects
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.names import matching


@cache
def registered_metrics() -> dict[str, Metric]:
    return registered_objects("metric", Metric)


def known_metrics(protocol: Protocol | None) -> dict[str, Metric]:
    """Return every metric that can be used under the protocol, by name. The protocol's own win a clash."""
    own = {metric.name: metric for metric in protocol.metrics} if protocol else {}
    return own | {name: metric for name, metric in registered_metrics().items() if name not in own}


def find_metric(name: str, protocol: Protocol | None = None) -> Metric:
    """Return the metric of that name. Case and punctuation are forgiven.

    Args:
        name: One that `tab-ncl list` shows.
        protocol: Its own metrics are searched first.
    """
    known = known_metrics(protocol)
    found = matching(name, known)
    if not found:
        raise TabNclError(f"There is no metric called {name!r}. {suggest(name, known)}")
    return known[found[0]]
