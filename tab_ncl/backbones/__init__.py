"""What a backbone is. A plugin needs `BackboneSpec`, `Backbone` and `Source`; `check_backbone` tests it.

Read `spec.py` and `base.py` first. `encoder.py` runs a backbone over windows, and `cache.py` keeps what it gives.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tab_ncl.backbones.pins import Pin
from tab_ncl.backbones.spec import BackboneSpec, Source

if TYPE_CHECKING:
    from tab_ncl.backbones.base import Backbone, Encoding
    from tab_ncl.backbones.check import check_backbone

__all__ = ["Backbone", "BackboneSpec", "Encoding", "Pin", "Source", "check_backbone"]

_NEED_TORCH = {"Backbone": "base", "Encoding": "base", "check_backbone": "check"}


def __getattr__(name: str) -> Any:
    if name in _NEED_TORCH:
        return getattr(import_module(f"{__name__}.{_NEED_TORCH[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
