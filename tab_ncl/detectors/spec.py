"""Descriptions of a detector, and of one way to set it up. Nothing here imports torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tab_ncl.backbones import BackboneSpec
from tab_ncl.discovery import Plugin
from tab_ncl.factories import Factory
from tab_ncl.own_code import OwnCode
from tab_ncl.settings import ONLY_LOCATE_WEIGHTS, Setting

SCORING_VERSION = 1
"""Raise this when a change to the shared scoring path changes scores: it retires every record."""


@dataclass(frozen=True, kw_only=True)
class DetectorSpec:
    """All that tab-ncl must know about a detector before making one.

    It is the target of an entry point in the group `tab_ncl.detectors`.

    Attributes:
        name: What `--detector` takes.
        method: A subclass of `Method`.
        build: In place of a method: a subclass of `Detector`.
        summary: A phrase on its score, which `tab-ncl list` shows.
        settings: What a user can change, by name.
        random: Whether the seed matters. If not, a run scores each series once.
        backbone: For `X+NAME`: the backbone X.
        version: Raise this when the scores change: it retires stored records.
        adapter: For `X+NAME`: the name of the adapter.
        rivals: The detectors that leaderboards compare it with.
        own_code: For a detector that is not installed: where its code is, and the source that it runs from.
        variant: For an object that a user made: how it differs from its class's defaults, which its rows' name shows.
        third_party: Whether it runs someone else's code, though tab-ncl registers it.
        plugin: The package that registered it. This is filled in when it is found.
    """

    name: str
    method: Factory | None = None
    build: Factory = "tab_ncl.detectors.base:Detector"
    summary: str = ""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    random: bool = False
    backbone: BackboneSpec | None = None
    version: int = 1
    adapter: str = ""
    rivals: tuple[str, ...] = ()
    own_code: OwnCode | None = None
    variant: Mapping[str, Any] = field(default_factory=dict)
    third_party: bool = False
    plugin: Plugin | None = None

    @property
    def address(self) -> str:
        """For a detector that is not installed, `FILE.py:NAME` or the like. Otherwise the empty string."""
        return self.own_code.address if self.own_code else ""

    @property
    def plugins(self) -> list[Plugin]:
        return [part.plugin for part in (self, self.backbone) if part and part.plugin]

    @property
    def owner(self) -> str:
        """Whose code it runs, or the empty string if that is all ours. Different owners never share a process."""
        if self.own_code:
            return f"{self.address} {self.own_code.digest}"
        if self.third_party or (self.plugin and not self.backbone):
            return self.name
        return " ".join(sorted({plugin.package for plugin in self.plugins}))

    @property
    def code(self) -> dict[str, str]:
        """The version of each part of the code that makes its scores."""
        own = f"{self.version} {self.plugin.stamp}" if self.plugin else str(self.version)
        if self.own_code:
            own += f" code {self.own_code.digest}"
        parts = {"scoring": str(SCORING_VERSION)}
        if self.backbone:
            parts[f"backbone {self.backbone.name}"] = self.backbone.code
        if self.adapter:
            parts[f"adapter {self.adapter}"] = own
        else:
            parts[f"detector {self.name}"] = own
        return parts

    def keyed(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the resolved `settings` that go into a result's key, which are those that can change the scores."""
        changed = self.changed(settings)
        unused = [name for name, each in self.settings.items() if each.neutral and name not in changed]
        return {name: value for name, value in settings.items() if name not in (*ONLY_LOCATE_WEIGHTS, *unused)}

    def changed(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the `settings` that differ from their defaults, sorted by name."""
        return {
            name: value
            for name, value in sorted(settings.items())
            if name in self.settings and value != self.settings[name].default
        }
