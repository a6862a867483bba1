"""The description of an adapter. Nothing here imports torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from tab_ncl.discovery import Plugin, registered
from tab_ncl.factories import Factory
from tab_ncl.settings import Setting

UNTRAINED_SUFFIX = "-Untrained"


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """The target of an entry point in the group `tab_ncl.adapters`. It yields `X+NAME` for every backbone X."""

    name: str
    readout: Factory | None = None
    """A subclass of `Readout`, which changes what is read from the windows that plain X scores."""
    preset: Factory | None = None
    """In place of a readout: a subclass of `Method`, which chooses its own windows and uses only X's features."""
    summary: str = ""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    random: bool = False
    """Whether the seed matters."""
    trains_backbone: bool = False
    needs_quantiles: bool = False
    rivals: tuple[str, ...] = ()
    """The detectors that leaderboards compare it with. `{X}` stands for the backbone's name, and is the default."""
    version: int = 1
    """Raise this when the scores change: it retires stored records."""
    control: bool = False
    """Whether it only exists to show what could explain another adapter's gain."""
    plugin: Plugin | None = None
    """Filled in on discovery."""


@cache
def adapters() -> dict[str, Adapter]:
    return registered("adapter")
