"""A backbone as the detectors use it: loaded on first need, once per process, behind the cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from time import perf_counter

import numpy as np
import torch
import xxhash

from tab_ncl.backbones.base import Backbone, Encoding
from tab_ncl.backbones.cache import FeatureCache
from tab_ncl.backbones.spec import BackboneSpec, Source
from tab_ncl.errors import TabNclError, describe
from tab_ncl.files import digest
from tab_ncl.objects import follow


@lru_cache(maxsize=4)
def load_backbone(spec: BackboneSpec, source: Source, revision: str) -> Backbone:
    """`revision` is here so that changed files at one path are loaded afresh."""
    try:
        with private_random_state():
            return follow(spec.load)(source)
    except TabNclError:
        raise
    except Exception as error:
        raise TabNclError(f"{spec.name} could not be loaded from {source.path}: {describe(error)}") from error


@contextmanager
def private_random_state() -> Iterator[None]:
    """Vendors draw initial weights and samples from the global generator. Seed it, and then put it back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        yield


@dataclass
class Encoder:
    spec: BackboneSpec
    source: Source
    revision: str
    cache: FeatureCache | None = None
    adjustment: float = 0.0
    """Seconds to add to elapsed time so that it counts cached encodings at their first cost, and no loading."""

    @property
    def identity(self) -> str:
        """Everything but the windows that an encoding depends on."""
        source = self.source
        device = source.device.partition(":")[0]
        return digest([self.spec.name, self.spec.version, self.revision, source.tap, source.precision, device])

    def encode(self, windows: np.ndarray, features_only: bool = False, out_of: int = 0) -> Encoding:
        """`out_of` is how many windows the whole series has: one that cannot fit in the cache is not stored."""
        if self.cache is None:
            return self._compute(windows, features_only)[0]
        key = xxhash.xxh3_128(f"{self.identity}{windows.shape}{features_only}".encode())
        key.update(np.ascontiguousarray(windows).data)
        if hit := self.cache.get(key.hexdigest()):
            tensors, seconds = hit
            self.adjustment += seconds
            return Encoding(**tensors)
        encoding, seconds = self._compute(windows, features_only)
        if sum(tensor.nbytes for tensor in encoding) / len(windows) * out_of <= self.cache.budget:
            self.cache.put(key.hexdigest(), encoding._asdict(), seconds)
        return encoding

    def _compute(self, windows: np.ndarray, features_only: bool) -> tuple[Encoding, float]:
        asked = perf_counter()
        backbone = load_backbone(self.spec, self.source, self.revision)
        loaded = perf_counter()
        self.adjustment -= loaded - asked
        encoding = backbone.encode(torch.from_numpy(windows), features_only)
        if not (encoding.features.sum().isfinite() and encoding.prediction.sum().isfinite()):
            raise TabNclError(f"The backbone {self.spec.name} returned NaN or infinity for finite input.")
        return encoding, perf_counter() - loaded
