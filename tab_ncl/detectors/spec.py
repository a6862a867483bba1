"""Descriptions of a detector, and of one way to set it up. Nothing here imports torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tab_ncl.backbones import BackboneSpec
from tab_ncl.factories import Factory
from tab_ncl.settings import Setting


@dataclass(frozen=True, kw_only=True)
class DetectorSpec:
    """The target of an entry point in the group `tab_ncl.detectors`."""

    name: str
    build: Factory
    """A subclass of `Detector`."""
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

    def changed(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in sorted(settings.items()) if value != self.settings[name].default}
