"""References to code that stay cheap until they are imported."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

Factory = Callable[..., Any] | str
"""A callable, or its address as `package.module:name`."""


def imported(factory: Factory) -> Callable[..., Any]:
    """Return the callable itself, importing it if it is given as an address."""
    return resolve_name(factory) if isinstance(factory, str) else factory
