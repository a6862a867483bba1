"""The description of an adapter. Nothing here imports torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tab_ncl.discovery import Plugin, registered
from tab_ncl.factories import Factory
from tab_ncl.settings import Setting

UNTRAINED_SUFFIX = "-Untrained"


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """The target of an entry point in the group `tab_ncl.adapters`. It yields `X+NAME` for every backbone X.

    Attributes:
        name: The `NAME`.
        readout: A subclass of `Readout`, which changes what is read from the windows that plain X scores.
        preset: In place of a readout: a subclass of `Method`, which chooses its own windows and uses only X's features.
        summary: A phrase on its score, which `tab-ncl list` shows.
        settings: Each is a `Setting`, or just its default. With `shots` it gets training windows, and with `epochs` an
            audit can run it untrained.
        random: Whether the seed may matter. If not, a run scores each series once.
        trains_backbone: Whether it trains a copy of the backbone, and so exists only for backbones that are
            `trainable`.
        needs_quantiles: Whether it exists only for backbones that forecast quantiles.
        rivals: The detectors that leaderboards compare it with. `{X}` stands for the backbone's name, and is the
            default.
        version: Raise this when the scores change: it retires stored records.
        control: Whether it only exists to show what could explain another adapter's gain.
        plugin: The package that registered it. This is filled in when it is found.
    """

    name: str
    readout: Factory | None = None
    preset: Factory | None = None
    summary: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    random: bool = True
    trains_backbone: bool = False
    needs_quantiles: bool = False
    rivals: tuple[str, ...] = ()
    version: int = 1
    control: bool = False
    plugin: Plugin | None = None

    def __post_init__(self) -> None:
        declared = {name: x if isinstance(x, Setting) else Setting(x) for name, x in self.settings.items()}
        object.__setattr__(self, "settings", declared)


@cache
def adapters() -> dict[str, Adapter]:
    """Return every installed adapter, by its name."""
    return registered("adapter")
