"""Controls: what could explain NCL's gain without any learning."""

import numpy as np
from torch import Tensor

from tab_ncl.adapters.readout import Reading, Readout
from tab_ncl.backbones.base import Encoding
from tab_ncl.signal.smoothing import centred_mean


class Halfway(Readout):
    def read(self, encoding: Encoding, channel: Tensor | int) -> Reading:
        return (self.backbone_output(encoding) + encoding.loc) / 2, None


class Shrunk(Readout):
    """Values are standardised, so the training mean is 0."""

    def read(self, encoding: Encoding, channel: Tensor | int) -> Reading:
        return self.backbone_output(encoding) * (1 - self.settings["gate"]), None


class Smooth(Readout):
    @property
    def smoothing(self) -> int:  # type: ignore[override]
        return self.settings["smoothing"] // 2

    def point_scores(self, errors: np.ndarray, window_scores: np.ndarray) -> np.ndarray:
        return centred_mean(errors, self.settings["smoothing"])
