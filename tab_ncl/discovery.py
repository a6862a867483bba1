"""Finding what installed packages register."""

from importlib.metadata import entry_points
from typing import Any
from warnings import warn

from tab_ncl.errors import describe


def registered(kind: str) -> dict[str, Any]:
    """The targets of the entry points in the group `tab_ncl.<kind>s`, by their own names."""
    found = {}
    for entry in entry_points(group=f"tab_ncl.{kind}s"):
        try:
            spec = entry.load()
            found[spec.name] = spec
        except Exception as error:  # one broken plugin must not take the others down
            warn(f"The {kind} plugin {entry.name} failed to load: {describe(error)}", stacklevel=2)
    return found
