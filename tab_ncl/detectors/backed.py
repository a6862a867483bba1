"""What detectors with a backbone have in common: finding its weights, and streaming windows through it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tab_ncl.backbones import Encoding, Source
from tab_ncl.backbones.encoder import Encoder
from tab_ncl.backbones.hardware import choose_device, choose_precision
from tab_ncl.backbones.weights import find_weights
from tab_ncl.detectors.base import Detector
from tab_ncl.errors import TabNclError

CHUNK = 512
"""Windows in memory at a time, and in one cache entry."""


class BackedDetector(Detector):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._encoder: Encoder | None = None

    @property
    def encoder(self) -> Encoder:
        if self._encoder is None:
            self._encoder = self._find_encoder()
        return self._encoder

    def _find_encoder(self) -> Encoder:
        backbone, settings = self.spec.backbone, self.settings
        assert backbone is not None
        if backbone.remote_code and not settings["trust_remote_code"]:
            raise TabNclError(
                f"{backbone.name} runs Python code from {settings['checkpoint']}; "
                "read it, then consent with the setting trust_remote_code=true."
            )
        if backbone.repository and not settings["checkout"]:
            raise TabNclError(f"{backbone.name} needs its authors' code: clone {backbone.repository} and set checkout.")
        weights = find_weights(backbone, settings["checkpoint"], settings["revision"])
        device = choose_device(self.device)
        source = Source(
            path=weights.path,
            checkout=Path(settings["checkout"]).expanduser() if backbone.repository else None,
            tap=settings["features"],
            device=device,
            precision=choose_precision(backbone, self.precision, device),
        )
        return Encoder(backbone, source, weights.revision)

    def provenance(self) -> dict[str, str]:
        source = self.encoder.source
        return {"revision": self.encoder.revision, "precision": source.precision, "device": source.device}


def stream(encoder: Encoder, windows: np.ndarray, rows: np.ndarray, out_of: int) -> Iterator[Encoding]:
    for start in range(0, len(rows), CHUNK):
        yield encoder.encode(windows[rows[start : start + CHUNK]], out_of=out_of)
