"""Finding what installed packages register."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any
from warnings import warn

from tab_ncl.errors import describe
from tab_ncl.factories import Factory
from tab_ncl.sources import digest_of_factories


@dataclass(frozen=True)
class Plugin:
    """The package, other than tab-ncl, that registered a backbone, an adapter or a detector."""

    package: str
    factories: tuple[Factory, ...]

    @cached_property
    def stamp(self) -> str:
        """Its name and version, and a digest of its code, so that an edit retires what it made."""
        return f"{self.package} code {digest_of_factories(self.factories)}"


def registered(kind: str) -> dict[str, Any]:
    """The targets of the entry points in the group `tab_ncl.<kind>s`, by their own names."""
    found = {}
    for entry in entry_points(group=f"tab_ncl.{kind}s"):
        try:
            spec = entry.load()
            if entry.dist and entry.dist.name != "tab-ncl":
                factories = filter(
                    None, (getattr(spec, name, None) for name in ("load", "readout", "preset", "method", "build"))
                )
                spec = replace(
                    spec, plugin=Plugin(f"{entry.dist.name} {entry.dist.version}", (entry.value, *factories))
                )
            found[spec.name] = spec
        except Exception as error:  # one broken plugin must not take the others down
            warn(f"The {kind} plugin {entry.name} failed to load: {describe(error)}", stacklevel=2)
    return found
