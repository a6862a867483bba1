"""Importing a user's own code, and naming its version by a digest."""

import ast
import inspect
import pickle
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from tab_ncl.errors import TabNclError, describe, suggest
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
        raise TabNclError(f"{location} cannot be imported: {describe(error)}") from error
    if not hasattr(module, name):
        raise TabNclError(f"{location} has no {name}. {suggest(name, (n for n in vars(module) if n[0] != '_'))}")
    _imported[address] = getattr(module, name)
    top = module if location.endswith(".py") else sys.modules[location.partition(".")[0]]
    if hasattr(top, "__path__"):
        files = {file for folder in top.__path__ for file in Path(folder).rglob("*.py")}
    else:
        files = local_sources(Path(inspect.getfile(top)))
    return _imported[address], digest_of_files(files)


def _run_file(path: Path) -> ModuleType:
    """Run afresh after each edit, and never from stale bytecode."""
    name = f"_tab_ncl_own_{digest(str(path))}_{digest_of_files(local_sources(path))}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for its neighbours
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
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
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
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
