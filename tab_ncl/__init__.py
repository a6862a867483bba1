"""Frozen time-series foundation models as anomaly detectors.

Read `api.py` first, which has the public functions. docs/architecture.md follows one series through the packages.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tab_ncl.errors import TabNclError

if TYPE_CHECKING:
    from tab_ncl.api import audit, compare, detect, evaluate, leaderboard, plot, run, series, submit, tune
    from tab_ncl.catalog.adapter_checks import check_adapter
    from tab_ncl.catalog.loading import load
    from tab_ncl.catalog.registry import create

__all__ = [
    "TabNclError",
    "audit",
    "check_adapter",
    "compare",
    "create",
    "detect",
    "evaluate",
    "leaderboard",
    "load",
    "plot",
    "run",
    "series",
    "submit",
    "tune",
]

_HOMES = {
    "check_adapter": "tab_ncl.catalog.adapter_checks",
    "create": "tab_ncl.catalog.registry",
    "load": "tab_ncl.catalog.loading",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that `--help` does not wait for pandas.
    if name == "__version__":
        return import_module("importlib.metadata").version("tab-ncl")
    if name in __all__:
        return getattr(import_module(_HOMES.get(name, "tab_ncl.api")), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
