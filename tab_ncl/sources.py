"""Finding the source files behind some code without running it, and naming their version by a digest."""

import ast
import os
import site
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tab_ncl.files import digest, file_digest

IN_MEMORY = "<memory>"
OUR_PACKAGES = ("tab_ncl", "tab_ncl_plugins")


@cache
def _installed_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return tuple(folder + os.sep for folder in folders)


def is_users_file(path: str | Path) -> bool:
    """Whether it is Python source that belongs neither to Python nor to an installed package."""
    name = str(path)
    is_installed = name.startswith(_installed_folders()) or f"{os.sep}site-packages{os.sep}" in name
    return name.endswith(".py") and not is_installed


def sources_at(address: str) -> set[Path]:
    """Return the source files of `FILE.py:NAME` or `module:NAME`, as far as they can be found without running it."""
    location = address.rpartition(":")[0]
    return local_sources(Path(location)) if location.endswith(".py") else package_sources(location)


def package_sources(module: str) -> set[Path]:
    """Return the files of the whole package that `module` is in."""
    top = find_spec(module.partition(".")[0])
    if top is None:
        raise ModuleNotFoundError(module)
    if top.submodule_search_locations is None:
        return local_sources(Path(str(top.origin)))
    folders = {Path(folder).resolve() for folder in top.submodule_search_locations}  # one may be on the path twice
    return {file for folder in folders for file in folder.rglob("*.py")}


def local_sources(path: Path) -> set[Path]:
    """Return a file, with the modules and packages beside it that it imports."""
    found = {path}
    waiting = [path]
    while waiting:
        for name in _imported_names(waiting.pop()):
            package = path.parent / name
            module = package.with_suffix(".py")
            if module.is_file() and module not in found:
                found.add(module)
                waiting.append(module)
            elif package.is_dir() and name not in OUR_PACKAGES and "site-packages" not in path.parts:
                found.update(package.rglob("*.py"))
    return found


def _imported_names(path: Path) -> set[str]:
    """Return the first part of each name that the file imports."""
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names.update(alias.name for alias in node.names)
    return {name.partition(".")[0] for name in names}


def foreign_packages(factories: Iterable[Any]) -> set[str]:
    """Return the packages, other than ours, that hold some callables or their addresses."""
    packages = set()
    for factory in factories:
        factory = getattr(factory, "func", factory)  # a partial
        if isinstance(factory, str):
            module = factory.partition(":")[0]
        else:
            module = getattr(factory, "__module__", None) or "tab_ncl"
        packages.add(module.partition(".")[0])
    return packages - {"tab_ncl"}  # ours has versions of its own


def digest_of_factories(factories: Iterable[Any]) -> str:
    """Return a digest of the packages behind some callables or their addresses, which are not imported."""
    return digest_of_files({file for package in foreign_packages(factories) for file in package_sources(package)})


def digest_of_files(files: Iterable[Path]) -> str:
    return digest(sorted(map(file_digest, files)))
