"""Importing a user's own code, and naming its version by a digest."""

import ast
import inspect
import pickle
import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from tab_ncl.errors import TabNclError, failure, suggest
from tab_ncl.files import digest, file_digest

IN_MEMORY = "<memory>"
_imported: dict[str, Any] = {}


def is_imported(address: str) -> bool:
    """Whether this process has already been asked to run that code."""
    return address in _imported


def import_address(address: str) -> tuple[Any, str]:
    """The object, and a digest of its source."""
    location, _, name = address.rpartition(":")
    try:
        if location.endswith(".py"):
            module = _run_file(Path(location))
        else:
            if "" not in sys.path:
                sys.path.append("")  # as `python -m` would find it
            module = import_module(location)
    except Exception as error:
        raise failure(f"{location} cannot be imported:", error) from error
    if not hasattr(module, name):
        raise TabNclError(f"{location} has no {name}. {suggest(name, (n for n in vars(module) if n[0] != '_'))}")
    _imported[address] = getattr(module, name)
    return _imported[address], digest_of_address(address)


def digest_of_address(address: str) -> str:
    """Of the source at `FILE.py:NAME` or `module:NAME`, which is read and not run."""
    location = address.rpartition(":")[0]
    return digest_of_files(local_sources(Path(location)) if location.endswith(".py") else _package_sources(location))


def _package_sources(module: str) -> set[Path]:
    top = find_spec(module.partition(".")[0])
    if top is None:
        raise ModuleNotFoundError(module)
    if top.submodule_search_locations is None:
        return local_sources(Path(str(top.origin)))
    return {file for folder in top.submodule_search_locations for file in Path(folder).rglob("*.py")}


def digest_of_factories(factories: Iterable[Any]) -> str:
    """Of the packages behind some callables, or behind their addresses, which are not imported."""
    modules = (x.partition(":")[0] if isinstance(x, str) else getattr(x, "__module__", "tab_ncl") for x in factories)
    packages = {module.partition(".")[0] for module in modules} - {"tab_ncl"}  # ours has versions of its own
    return digest_of_files({file for package in packages for file in _package_sources(package)})


def _run_file(path: Path) -> ModuleType:
    """Run afresh after each edit, and never from stale bytecode.

    The file runs as if it lay in `TSB_AD/models`, so the relative imports of a model written for that tree work.
    """
    root = f"_tab_ncl_own_{digest(str(path))}_{digest_of_files(local_sources(path))}"
    if (name := f"{root}.models.own") not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for its neighbours
        trees = [path.parents[1]] if path.parent.name == "models" else []
        trees += [Path(found.origin).parent] if (found := find_spec("TSB_AD")) and found.origin else []
        for package, folders in ((root, trees), (f"{root}.models", [path.parent, *(x / "models" for x in trees)])):
            sys.modules[package] = ModuleType(package)
            sys.modules[package].__path__ = list(map(str, folders))
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__package__ = str(path), f"{root}.models"
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def local_sources(path: Path, found: set[Path] | None = None) -> set[Path]:
    """A file, and the modules and packages beside it that it imports."""
    found = (found or set()) | {path}
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        for name in [node.module] if isinstance(node, ast.ImportFrom) and node.module else names:
            neighbour = path.parent / name.partition(".")[0]
            if (file := neighbour.with_suffix(".py")).is_file() and file not in found:
                found = local_sources(file, found)
            elif neighbour.is_dir() and neighbour.name != "tab_ncl" and "site-packages" not in path.parts:
                found.update(neighbour.rglob("*.py"))
    return found


def digest_of_files(files: set[Path]) -> str:
    return digest(sorted(map(file_digest, files)))


def digest_of_object(target: Any) -> str:
    """A notebook's code has no file, so its pickle stands in: that holds its bytecode and all that it refers to."""
    code = target if isinstance(target, type) or inspect.isfunction(target) else type(target)
    module = sys.modules.get(code.__module__)
    file = None if code.__module__ == "__main__" else getattr(module, "__file__", None)
    try:
        return digest([cloudpickle.dumps(target).hex(), file and file_digest(Path(file))])
    except (pickle.PicklingError, TypeError) as error:
        raise TabNclError(f"{target!r} cannot be sent to a worker ({error}); put it in a file.") from error
