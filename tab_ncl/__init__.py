"""Frozen time-series foundation models as anomaly detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tab_ncl.errors import TabNclError

if TYPE_CHECKING:
    from tab_ncl.detectors.registry import create
    from tab_ncl.detectors.saved import load

__all__ = ["TabNclError", "create", "load"]

_LAZY = {"create": "tab_ncl.detectors.registry", "load": "tab_ncl.detectors.saved"}


def __getattr__(name: str) -> Any:
    # Lazy, so that `--help` does not wait for pandas.
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
