"""Running a user's own code apart from everyone else's, from a snapshot of its source.

Two detectors may each have a `model.py`, and a file may be edited while a run goes on. So each detector gets its own
modules, which are compiled from the bytes that were read first. Its key is a digest of those bytes.
"""

import io
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module, invalidate_caches
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from threading import RLock
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from tab_ncl.errors import TabNclError, failure, suggest
from tab_ncl.files import bytes_digest, digest, file_digest
from tab_ncl.sources import IN_MEMORY, OUR_PACKAGES, is_users_file, local_sources, sources_at

_IMPORTS = RLock()
_latest: dict[str, "OwnCode"] = {}
"""By address: the code that this process has been asked to run."""
_received: dict[str, "OwnCode"] = {}
"""In a worker, by digest: the code that jobs have brought, so that it is imported only once."""
_as_imported: dict[Path, tuple[ModuleSpec | None, dict[Path, bytes]]] = {}
"""By the file of a module that the caller imported: its sources, as they were when it was first seen."""
_added_paths: set[str] = set()
"""The folders of users' detectors that have been put on `sys.path`."""


@dataclass
class OwnCode:
    """A user's detector, with the source that it runs from.

    Attributes:
        address: `FILE.py:NAME`, `module:NAME`, or `<memory>:NAME` for an object that was handed over.
        files: The content of each of the user's files that it needs. Files that it imports later are added.
        digest: The digest of the files that were known once it had been imported.
        pickled: For an object: what a worker makes it from.
    """

    address: str
    files: dict[Path, bytes]
    digest: str = ""
    pickled: bytes = b""
    _target: Any = None
    _modules: dict[str, ModuleType] = field(default_factory=dict)
    _is_callers: bool = False
    """Whether the target is the caller's own object, whose modules the caller has imported already."""

    @classmethod
    def at(cls, address: str) -> "OwnCode":
        """Import the code at `FILE.py:NAME` or `module:NAME`, unless that was done and no file has changed since."""
        location = address.rpartition(":")[0]
        if not location.endswith(".py") and "" not in sys.path:
            sys.path.append("")  # as `python -m` would find it
        try:
            invalidate_caches()
            declared = sources_at(address)
        except Exception as error:
            raise failure(f"{location} cannot be imported:", error) from error
        own = {path for path in declared if is_users_file(path) or location.endswith(".py")}
        earlier = _latest.get(address)
        if earlier and own <= earlier.files.keys() and earlier.is_as_on_disk():
            return earlier
        code = cls(address, {path: path.read_bytes() for path in own})
        code.target()
        installed = [file_digest(path) for path in declared - own]
        code.digest = digest(sorted([*installed, *code.file_digests().values()]))
        _latest[address] = code
        return code

    @classmethod
    def of(cls, target: Any, name: str) -> "OwnCode":
        """Take an object as it is. A notebook's code has no file, so its pickle, which holds bytecode, stands in."""
        content = io.BytesIO()
        pickler = _ModuleNotingPickler(content)
        try:
            pickler.dump(target)
        except (pickle.PicklingError, TypeError) as error:
            raise TabNclError(f"{target!r} cannot be sent to a worker ({error}); put it in a file.") from error
        files: dict[Path, bytes] = {}
        for module in pickler.modules:
            files |= _sources_as_imported(module)
        code = cls(f"{IN_MEMORY}:{name}", files, pickled=content.getvalue(), _target=target, _is_callers=True)
        digests = code.file_digests()
        home = _file_defining(target)
        # The file that defines the object counts even if it is installed, since a library's class may change too.
        home_digest = digests.pop(home, None) or digest_on_disk(home) or None
        code.digest = digest([code.pickled.hex(), home_digest, *sorted(digests.values())])
        return code

    def file_digests(self) -> dict[str, str]:
        return {str(path): bytes_digest(content) for path, content in sorted(self.files.items())}

    def is_as_on_disk(self) -> bool:
        """Whether no file has changed since it was read."""
        return all(path.is_file() and path.read_bytes() == content for path, content in self.files.items())

    def has(self, file_digests: dict[str, str]) -> bool:
        """Whether it runs, or would import, files with exactly those digests, which are given by path."""
        known = self.file_digests()
        return all((known.get(path) or digest_on_disk(path)) == wanted for path, wanted in file_digests.items())

    def mentions(self, word: str) -> bool:
        """Whether any of its files holds that word."""
        return any(word.encode() in content for content in self.files.values())

    def target(self) -> Any:
        """Return the class, function or object."""
        if self._target is None:
            with self.running():
                self._target = pickle.loads(self.pickled) if self.pickled else self._imported()
        return self._target

    @contextmanager
    def running(self) -> Iterator[None]:
        """Within this, an import of a user's file gets this detector's own module, and the file is noted."""
        if self._is_callers or any(getattr(finder, "code", None) is self for finder in sys.meta_path):
            yield
            return
        with _IMPORTS:
            hidden = {name: sys.modules.pop(name) for name in _users_modules()}
            sys.modules.update(self._modules)
            others_folders = self._take_over_the_path()
            finder = _Finder(self)
            sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
            try:
                yield
            finally:
                sys.meta_path.remove(finder)
                sys.path.extend(others_folders)
                self._modules = {name: sys.modules[name] for name in _users_modules()}
                sys.modules.update(hidden)

    def _take_over_the_path(self) -> list[str]:
        """Put its folder on the path, so that it finds its neighbours. Take out and return other detectors' folders."""
        location = self.address.rpartition(":")[0]
        folder = str(Path(location).parent) if location.endswith(".py") else None
        others = [entry for entry in sys.path if entry in _added_paths and entry != folder]
        sys.path[:] = [entry for entry in sys.path if entry not in others]
        if folder and folder not in sys.path:
            sys.path.append(folder)  # last, so that no neighbour hides an installed package
            _added_paths.add(folder)
        return others

    def _imported(self) -> Any:
        """Import the file or module in the address, and return the object that it names."""
        location, _, name = self.address.rpartition(":")
        try:
            module = self._run_file(Path(location)) if location.endswith(".py") else import_module(location)
        except Exception as error:
            raise failure(f"{location} cannot be imported:", error) from error
        if not hasattr(module, name):
            public = [each for each in vars(module) if not each.startswith("_")]
            raise TabNclError(f"{location} has no {name}. {suggest(name, public)}")
        return getattr(module, name)

    def _run_file(self, path: Path) -> ModuleType:
        """Run it as if it lay in `TSB_AD/models`, so the relative imports of a model written for that tree work."""
        root = f"_tab_ncl_own_{digest([self.address, self.file_digests()])}"
        trees = [path.parents[1]] if path.parent.name == "models" else []
        tsb_ad = find_spec("TSB_AD")
        if tsb_ad and tsb_ad.origin:
            trees.append(Path(tsb_ad.origin).parent)
        model_folders = [path.parent, *(tree / "models" for tree in trees)]
        for package, folders in ((root, trees), (f"{root}.models", model_folders)):
            sys.modules[package] = ModuleType(package)
            sys.modules[package].__path__ = [str(folder) for folder in folders]
        module = ModuleType(f"{root}.models.own")
        module.__file__ = str(path)
        module.__package__ = f"{root}.models"
        sys.modules[module.__name__] = module
        exec(self.compiled(path), vars(module))
        return module

    def compiled(self, path: Path) -> CodeType:
        """Return a file's code from the snapshot. A file that is new to the snapshot is read and added now."""
        if path not in self.files:
            self.files[path] = path.read_bytes()
        return compile(self.files[path], str(path), "exec", dont_inherit=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self.address, self.files, self.digest, self.pickled)


def _receive(address: str, files: dict[Path, bytes], source_digest: str, pickled: bytes) -> OwnCode:
    """Unpickle an `OwnCode` in a worker, as the same object for each job that brings the same code."""
    return _received.setdefault(address + source_digest, OwnCode(address, files, source_digest, pickled))


def was_imported(address: str) -> bool:
    """Whether this process has already been asked to run that code."""
    return address in _latest


def digest_on_disk(path: str) -> str:
    """Return the digest of a file, or the empty string if it is gone."""
    return file_digest(Path(path)) if Path(path).is_file() else ""


def _users_modules() -> list[str]:
    """Return the names of the imported modules that come from users' files, and that can safely be imported again."""
    kept = {"__main__", "__mp_main__", *OUR_PACKAGES}
    names = []
    for name, module in list(sys.modules.items()):
        attributes = getattr(module, "__dict__", {})  # a lazy module would import something for a missing attribute
        spec = attributes.get("__spec__")
        if spec and isinstance(spec.loader, ExtensionFileLoader):  # its package is a library, built in place
            kept.add(name.partition(".")[0])
        file = attributes.get("__file__")
        folders = [] if file or not spec else spec.submodule_search_locations or []  # a folder with no __init__.py
        if is_users_file(file or "") or any(is_users_file(f"{folder}/__init__.py") for folder in folders):
            names.append(name)
    return [name for name in names if name.partition(".")[0] not in kept]


@dataclass
class _Finder:
    """Finds modules as Python does, but gives the user's own to `_SnapshotLoader`."""

    code: OwnCode

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Find a module as Python does, but have a file of the user's loaded from the snapshot of its source."""
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None or not is_users_file(spec.origin):
            return spec
        if name.partition(".")[0] in OUR_PACKAGES:
            return spec
        location = self.code.address.rpartition(":")[0]
        if path is None and location.endswith(".py"):
            # Its own neighbour wins over a module of that name beside the script that started the run.
            spec = PathFinder.find_spec(name, [str(Path(location).parent)]) or spec
        if spec.origin and spec.origin.endswith(".py"):
            spec.loader = _SnapshotLoader(name, spec.origin, self.code)
        return spec


class _SnapshotLoader(SourceFileLoader):
    """Loads a user's module from the detector's snapshot, and not from the disk."""

    def __init__(self, name: str, path: str, code: OwnCode) -> None:
        super().__init__(name, path)
        self.own_code = code

    def get_code(self, fullname: str) -> CodeType:
        return self.own_code.compiled(Path(self.path).absolute())


class _ModuleNotingPickler(cloudpickle.Pickler):
    """Notes the modules that a pickle refers to."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: list[ModuleType] = []

    def reducer_override(self, obj: Any) -> Any:
        module = obj if isinstance(obj, ModuleType) else sys.modules.get(getattr(obj, "__module__", None) or "")
        if module and module not in self.modules:
            self.modules.append(module)
        return super().reducer_override(obj)


def _file_defining(target: Any) -> str:
    """Return the file of a class, a function or an object's class, unless it is in the script that is running."""
    module_name = getattr(target, "__module__", "__main__")
    if module_name == "__main__":
        return ""
    return getattr(sys.modules.get(module_name), "__file__", None) or ""


def _sources_as_imported(module: ModuleType) -> dict[Path, bytes]:
    """Return the user's files behind a module. An edit counts only once the module has been reloaded."""
    file = getattr(module, "__file__", None) or ""
    if module.__name__.partition(".")[0] in ("__main__", *OUR_PACKAGES) or not is_users_file(file):
        return {}
    path = Path(file)
    if not path.is_file():
        return {}
    if path in _as_imported:
        spec, sources = _as_imported[path]
        if spec is module.__spec__:  # a reload gives the module a new spec
            return sources
    sources = {each: each.read_bytes() for each in local_sources(path)}
    _as_imported[path] = (module.__spec__, sources)
    return sources
