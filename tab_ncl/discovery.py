"""Finding what installed packages register."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any
from warnings import warn

from tab_ncl.errors import describe
from tab_ncl.factories import Factory
from tab_ncl.sources import digest_of_factories

OUR_PACKAGE = "tab-ncl"
_CODE_FIELDS = ("load", "readout", "preset", "method", "build")


@dataclass(frozen=True)
class Plugin:
    """The package, other than tab-ncl, that registered a backbone, an adapter or a detector.

    Attributes:
        package: Its name and version.
        factories: The code that it registered. The packages that hold this code make up its digest.
    """

    package: str
    factories: tuple[Factory, ...]

    @cached_property
    def stamp(self) -> str:
        """Its name and version, and a digest of its code, so that an edit retires what it made."""
        return self.stamp_on_disk()

    def stamp_on_disk(self) -> str:
        """Return the stamp as the files are now. `stamp` keeps the first that this process saw."""
        return f"{self.package} code {digest_of_factories(self.factories)}"


def _loaded(kind: str, expected: type) -> Iterator[tuple[EntryPoint, Any]]:
    """Yield each entry point in the group `tab_ncl.<kind>s` with its target. A broken one is only a warning."""
    for entry in entry_points(group=f"tab_ncl.{kind}s"):
        try:
            target = entry.load()
            if not isinstance(target, expected):
                raise TypeError(f"{entry.value} is not an instance of {expected.__name__}")
            target.name  # type: ignore[attr-defined]  # noqa: B018
        except Exception as error:  # one broken plugin must not take the others down
            warn(f"The {kind} plugin {entry.name} failed to load: {describe(error)}", stacklevel=2)
        else:
            yield entry, target


def _is_ours(entry: EntryPoint) -> bool:
    return entry.dist is None or entry.dist.name == OUR_PACKAGE


def registered(kind: str) -> dict[str, Any]:
    """Return the specs that are registered as that `kind` (backbone, adapter or detector), by their names.

    A spec from another package gets its field `plugin` filled in.
    """
    found = {}
    for entry, spec in _loaded(kind, object):
        if entry.dist and not _is_ours(entry):
            factories = [getattr(spec, name) for name in _CODE_FIELDS if getattr(spec, name, None)]
            spec = replace(spec, plugin=Plugin(f"{entry.dist.name} {entry.dist.version}", (entry.value, *factories)))
        found[spec.name] = spec
    return found


def registered_objects(kind: str, expected: type) -> dict[str, Any]:
    """Return the metrics or suites by their names. No plugin can take over the name of one that exists."""
    found: dict[str, Any] = {}
    for entry, target in sorted(_loaded(kind, expected), key=lambda pair: not _is_ours(pair[0])):
        if found.setdefault(target.name, target) is not target:
            warn(f"The {kind} plugin {entry.value} is left out, because {target.name} exists already.", stacklevel=2)
    return found
