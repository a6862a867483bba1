"""Controls: what could explain NCL's gain without any learning."""

import numpy as np
from torch import Tensor

from tab_ncl.adapters.readout import Reading, Readout
from tab_ncl.backbones.base import Encoding
from tab_ncl.signal.smoothing import centred_mean


class Halfway(Readout):
    """Moves the backbone's prediction halfway to the window's mean, much as an untrained NCL does."""

    def read(self, encoding: Encoding, channel: Tensor | int) -> Reading:
        return (self.backbone_output(encoding) + encoding.loc) / 2, None


class Shrunk(Readout):
    """Moves the backbone's prediction toward the training mean, which is 0 because values are standardised."""

    def read(self, encoding: Encoding, channel: Tensor | int) -> Reading:
        return self.backbone_output(encoding) * (1 - self.settings["gate"]), None


class Smooth(Readout):
    """Keeps the backbone's prediction, and averages its errors over a centred window."""

    @property
    def smoothing(self) -> int:  # type: ignore[override]
        return self.settings["smoothing"] // 2

    def point_scores(self, errors: np.ndarray, window_scores: np.ndarray) -> np.ndarray:
        return centred_mean(errors, self.settings["smoothing"])
