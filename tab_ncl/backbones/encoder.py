"""A backbone as the detectors use it: loaded on first need, once per process, behind the cache."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
import xxhash

from tab_ncl.backbones.base import Backbone, Encoding
from tab_ncl.backbones.cache import FeatureCache
from tab_ncl.backbones.randomness import private_random_state
from tab_ncl.backbones.spec import BackboneSpec, Source
from tab_ncl.backbones.weights import Checkpoint
from tab_ncl.errors import TabNclError, failure
from tab_ncl.factories import imported
from tab_ncl.files import digest


def private_backbone(spec: BackboneSpec, source: Source) -> Backbone:
    """Load a copy of the backbone that nothing else uses, so that it can be trained."""
    try:
        with private_random_state():
            return imported(spec.load)(source)
    except TabNclError:
        raise
    except Exception as error:
        if source.path == Path():  # what a backbone without a checkpoint is given
            advice = "Its spec names no checkpoint, so if it has weights, set checkpoint to their folder."
            raise failure(f"{spec.name} could not be loaded. {advice} It failed with", error) from error
        raise failure(f"{spec.name} could not be loaded from {source.path}:", error) from error


@lru_cache(maxsize=4)
def load_backbone(spec: BackboneSpec, source: Source, weights_digest: str) -> Backbone:
    """Load a backbone, once in each process.

    `weights_digest` is here so that changed files at one path are loaded afresh.
    """
    return private_backbone(spec, source)


@dataclass
class Encoder:
    """Encodes windows with one backbone, through the feature cache.

    Attributes:
        spec: The backbone's description.
        source: Where it is loaded from, and onto what.
        weights: The files that it is loaded from.
        cache: Where encodings are kept between runs, if anywhere.
        adjustment: Seconds to add to a measured time, so that it counts cached encodings at their first cost and leaves
            out loading.
        trained: A private, trained copy that stands in for the shared backbone. Its encodings are never cached.
    """

    spec: BackboneSpec
    source: Source
    weights: Checkpoint
    cache: FeatureCache | None = None
    adjustment: float = 0.0
    trained: Backbone | None = None

    @property
    def identity(self) -> str:
        """Everything but the windows that an encoding depends on."""
        source = self.source
        device = source.device.partition(":")[0]
        parts = [self.spec.name, self.spec.code, self.weights.digest, source.tap, source.precision, device]
        if self.trained is not None:
            return digest([*parts, id(self.trained)])
        return digest(parts)

    def trainable_copy(self) -> Backbone:
        """Return a private copy of the backbone."""
        asked = perf_counter()
        backbone = private_backbone(self.spec, self.source)
        backbone.model  # noqa: B018  (it may load on first use)
        self.adjustment -= perf_counter() - asked
        return backbone

    def encode(self, windows: np.ndarray, pooled: bool = False, out_of: int = 0, channels: int = 1) -> Encoding:
        """Return the encoding of some windows, from the cache if it has them.

        Args:
            windows: (B, L), not yet normalised.
            pooled: Whether to skip the prediction, and average the features over patches.
            out_of: How many windows the whole series has. A series that cannot fit in the cache is not stored.
            channels: How many consecutive windows the model reads together.
        """
        if self.cache is None or self.trained is not None:
            return self._compute(windows, pooled, channels)[0]
        key = xxhash.xxh3_128(f"{self.identity}{windows.shape}{pooled and 'pooled'}{channels}".encode())
        key.update(np.ascontiguousarray(windows).data)
        hit = self.cache.get(key.hexdigest())
        if hit:
            tensors, seconds = hit
            self.adjustment += seconds
            return Encoding(**tensors)
        encoding, seconds = self._compute(windows, pooled, channels)
        bytes_per_window = sum(tensor.nbytes for tensor in encoding) / len(windows)
        if bytes_per_window * out_of <= self.cache.budget:
            self.cache.put(key.hexdigest(), encoding._asdict(), seconds)
        return encoding

    def quantiles(self, windows: np.ndarray) -> np.ndarray:
        """Return the 10%, 50% and 90% quantiles (B, 3) of the point after each raw window (B, L).

        They are not cached.
        """
        backbone = load_backbone(self.spec, self.source, self.weights.digest)
        found = backbone.forecast_quantiles(torch.from_numpy(windows))
        if not found.isfinite().all():
            raise TabNclError(f"The backbone {self.spec.name} returned NaN or infinity for finite input.")
        return found.numpy()

    def _compute(self, windows: np.ndarray, pooled: bool, channels: int) -> tuple[Encoding, float]:
        """Run the backbone. Return the encoding, and the seconds that it took without any loading."""
        asked = perf_counter()
        backbone = self.trained or load_backbone(self.spec, self.source, self.weights.digest)
        loaded = perf_counter()
        self.adjustment -= loaded - asked
        batch = torch.from_numpy(windows)
        if channels == 1:
            encoding = backbone.encode(batch, pooled)
        else:
            encoding = backbone.encode_channels(batch, channels)
        if pooled:
            encoding = encoding._replace(features=encoding.features.float().mean(1, keepdim=True))
        if not (encoding.features.sum().isfinite() and encoding.prediction.sum().isfinite()):
            raise TabNclError(f"The backbone {self.spec.name} returned NaN or infinity for finite input.")
        return encoding, perf_counter() - loaded
