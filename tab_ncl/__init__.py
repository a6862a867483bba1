"""Frozen time-series foundation models as anomaly detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tab_ncl.errors import TabNclError

if TYPE_CHECKING:
    from tab_ncl.api import compare, detect, evaluate, run, series, tune
    from tab_ncl.catalog.loading import load
    from tab_ncl.catalog.registry import create

__all__ = ["TabNclError", "compare", "create", "detect", "evaluate", "load", "run", "series", "tune"]

_HOMES = {"create": "tab_ncl.catalog.registry", "load": "tab_ncl.catalog.loading"}


def __getattr__(name: str) -> Any:
    # Lazy, so that `--help` does not wait for pandas.
    if name in __all__:
        return getattr(import_module(_HOMES.get(name, "tab_ncl.api")), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
