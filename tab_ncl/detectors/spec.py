"""Descriptions of a detector, and of one way to set it up. Nothing here imports torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tab_ncl.backbones import BackboneSpec
from tab_ncl.discovery import Plugin
from tab_ncl.factories import Factory
from tab_ncl.files import digest
from tab_ncl.settings import ONLY_LOCATE_WEIGHTS, Setting

SCORING_VERSION = 1
"""Raise this when a change to the shared scoring path or the metrics changes results: it retires every record."""


@dataclass(frozen=True, kw_only=True)
class DetectorSpec:
    """The target of an entry point in the group `tab_ncl.detectors`."""

    name: str
    method: Factory | None = None
    """A subclass of `Method`."""
    build: Factory = "tab_ncl.detectors.base:Detector"
    """In place of a method: a subclass of `Detector`."""
    summary: str = ""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    random: bool = False
    """Whether the seed matters. If not, a run scores each series once."""
    backbone: BackboneSpec | None = None
    version: int = 1
    """Raise this when the scores change: it retires stored records."""
    adapter: str = ""
    rivals: tuple[str, ...] = ()
    """The detectors that leaderboards compare it with."""
    address: str = ""
    """For a detector that is not installed: where its code is, as `FILE.py:NAME` or `module:NAME`."""
    source_digest: str = ""
    """For the same: a digest of that code, so that an edit retires its records."""
    plugin: Plugin | None = None
    """Filled in on discovery."""

    @property
    def code(self) -> dict[str, str]:
        """The version of each part of the code that makes its scores."""
        own = f"{self.version} {self.plugin.stamp}" if self.plugin else str(self.version)
        own += f" code {self.source_digest}" * bool(self.source_digest)
        parts = {"scoring": str(SCORING_VERSION)}
        if self.backbone:
            parts[f"backbone {self.backbone.name}"] = self.backbone.code
        return parts | {f"adapter {self.adapter}" if self.adapter else f"detector {self.name}": own}

    def configuration(self, settings: Mapping[str, Any], revision: str | None, precision: str | None) -> str:
        """A digest of all that its scores depend on, but for the series and the seed."""
        unused = [name for name, each in self.settings.items() if each.implicit and name not in self.changed(settings)]
        used = {name: value for name, value in settings.items() if name not in (*ONLY_LOCATE_WEIGHTS, *unused)}
        versions = [SCORING_VERSION, self.version, self.backbone and self.backbone.version]
        plugins = [each.plugin.stamp for each in (self, self.backbone) if each and each.plugin]
        return digest([self.name, used, [revision, precision], versions, *filter(None, [self.source_digest]), *plugins])

    def changed(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in sorted(settings.items())
            if name in self.settings and value != self.settings[name].default
        }
