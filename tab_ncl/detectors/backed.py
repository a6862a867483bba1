"""What detectors with a backbone have in common: finding its weights, and streaming windows through it."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from tab_ncl.backbones import Encoding
from tab_ncl.backbones.encoder import Encoder
from tab_ncl.backbones.locating import locate
from tab_ncl.detectors.base import Detector

CHUNK = 512
"""Windows in memory at a time, and in one cache entry."""


class BackedDetector(Detector):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._encoder: Encoder | None = None

    @property
    def encoder(self) -> Encoder:
        if self._encoder is None:
            backbone = self.spec.backbone
            assert backbone is not None
            self._encoder = Encoder(backbone, *locate(backbone, self.settings, self.device, self.precision))
        return self._encoder

    @abstractmethod
    def workload(self, training_points: int, scored_points: int) -> list[tuple[int, int]]:
        """For one channel: each window length that the backbone will see, and how many windows at most."""

    def provenance(self) -> dict[str, str]:
        source = self.encoder.source
        return {"revision": self.encoder.revision, "precision": source.precision, "device": source.device}


def stream(encoder: Encoder, windows: np.ndarray, rows: np.ndarray, out_of: int) -> Iterator[Encoding]:
    for start in range(0, len(rows), CHUNK):
        yield encoder.encode(windows[rows[start : start + CHUNK]], out_of=out_of)
