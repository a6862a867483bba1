"""Encodings on disk, within a byte budget, safe under several processes."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from time import time
from typing import TYPE_CHECKING
from warnings import warn

import xxhash
from filelock import FileLock
from platformdirs import user_cache_path

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 1
DEFAULT_GIGABYTES = 10.0
_CHECKSUM_KEY = "checksum"
_EVICTIONS_PER_BUDGET = 20  # an eviction lists the whole folder, so each frees a twentieth of the budget at least


def default_folder() -> Path:
    return Path(os.environ.get("TAB_NCL_CACHE") or user_cache_path("tab-ncl") / "features")


@dataclass
class FeatureCache:
    """A folder of encodings, which is kept within a budget of bytes.

    It makes room by dropping the least recently used entries, but never one that this run has used. A scan larger than
    the budget would otherwise evict each entry before its next use, and never hit.

    Attributes:
        folder: Where the entries are.
        budget: The most bytes that they may take.
        started: When this run started, in seconds since 1970.
        writable: Becomes False once the budget or the disk is full.
        refreshes: Whether entries from before this run are passed over, and so written again.
    """

    folder: Path
    budget: int = int(DEFAULT_GIGABYTES * 1e9)
    started: float = field(default_factory=time)
    writable: bool = True
    refreshes: bool = False

    def get(self, key: str) -> "tuple[dict[str, Tensor], float] | None":
        """Return the tensors and the seconds that they took to compute. A damaged entry is a miss."""
        from safetensors import SafetensorError, safe_open

        path = self._path(key)
        try:
            if self.refreshes and path.stat().st_mtime < self.started:
                return None
            with safe_open(path, "pt") as entry:
                # Copied, because kernels round differently on memory that is aligned differently.
                tensors = {name: entry.get_tensor(name).clone() for name in entry.keys()}  # noqa: SIM118
                notes = entry.metadata()
            if notes[_CHECKSUM_KEY] != _checksum(key, tensors):
                return None
            if os.access(path, os.W_OK):
                path.touch()
            return tensors, float(notes["seconds"])
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            return None

    def put(self, key: str, tensors: "dict[str, Tensor]", seconds: float) -> None:
        """Store the tensors and the `seconds` that they took to compute, if there is room."""
        from safetensors import SafetensorError
        from safetensors.torch import save_file

        if not self.writable:
            return
        notes = {"format": str(FORMAT), "seconds": f"{seconds:.6f}", _CHECKSUM_KEY: _checksum(key, tensors)}
        try:
            with self._lock():
                partial = self.folder / "entry.partial"
                save_file(tensors, partial, notes)
                if self._reserve(partial.stat().st_size):
                    partial.replace(self._path(key))
                else:
                    partial.unlink()
                    self.writable = False
        except (OSError, SafetensorError) as error:
            self.writable = False
            warn(f"The feature cache in {self.folder} cannot be written, so it is not growing: {error}", stacklevel=1)

    def entries(self) -> list[Path]:
        return list(self.folder.glob("features-v*.safetensors"))

    def clear(self) -> None:
        with self._lock():
            for path in [*self.entries(), self._ledger, self.folder / "entry.partial"]:
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"features-v{FORMAT}-{key}.safetensors"

    def _lock(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "features.lock")

    @property
    def _ledger(self) -> Path:
        """An upper bound on the bytes in use, which saves listing the folder on every write."""
        return self.folder / "features.bytes"

    def _reserve(self, size: int) -> bool:
        """Make room for an entry of `size` bytes and add it to the ledger. Return False if it cannot fit."""
        try:
            used = int(self._ledger.read_text())
        except (FileNotFoundError, ValueError):
            used = self.budget  # so that the eviction below counts the entries afresh
        if used + size > self.budget:
            to_free = max(size, self.budget // _EVICTIONS_PER_BUDGET)
            used = self._evict(keep=self.budget - to_free)
        fits = used + size <= self.budget
        if fits:
            used += size
        self._ledger.write_text(str(used))
        return fits

    def _evict(self, keep: int) -> int:
        """Delete earlier runs' entries, oldest first, until `keep` bytes remain. Return the bytes that do remain."""
        entries = sorted(((path.stat(), path) for path in self.entries()), key=lambda entry: entry[0].st_mtime)
        used = sum(status.st_size for status, _ in entries)
        for status, path in entries:
            if used <= keep or status.st_mtime >= self.started:
                break
            path.unlink()
            used -= status.st_size
        return used


def _checksum(key: str, tensors: "dict[str, Tensor]") -> str:
    import torch

    checksum = xxhash.xxh3_64(key.encode())
    for name, tensor in sorted(tensors.items()):
        checksum.update(f"{name}{tensor.shape}{tensor.dtype}".encode())
        if tensor.numel():
            checksum.update(tensor.reshape(-1).view(torch.uint8).numpy().data)
    return checksum.hexdigest()
