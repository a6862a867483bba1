"""Importing a model from the user's clone of its authors' repository."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from tab_ncl.errors import TabNclError


def import_from(checkout: Path | None, module: str, packages: tuple[str, ...]) -> ModuleType:
    """Import a module from the user's clone of a repository.

    `packages` are the clone's top-level names. They are as common as `src`, so they exist only during the import.
    """
    file = module.replace(".", "/") + ".py"
    if checkout is None or not (checkout / file).is_file():
        raise TabNclError(f"The checkout {checkout} has no {file}; it must be the root of the authors' repository.")

    def take_out() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in packages}

    hidden = take_out()
    try:
        for package in packages:
            sys.modules[package] = ModuleType(package)
            sys.modules[package].__path__ = [str(checkout / package)]
        return import_module(module)
    finally:
        take_out()
        sys.modules.update(hidden)
