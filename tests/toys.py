"""Cheap backbones, and a way to register them as an installed package would."""

import os
import signal
import time
from pathlib import Path

import torch

from tab_ncl.backbones import Backbone, BackboneSpec
from tab_ncl.detectors import Detector, DetectorSpec

CONTEXT, HORIZON = 32, 8


class Toy(Backbone):
    """Features are a random map of patches of 8. It forecasts the median, and reconstructs a smoothed window."""

    task = "forecast"
    windows_seen = 0

    def __init__(self, source):
        super().__init__(torch.nn.Linear(8, 24), source)

    def forward(self, windows):
        return self.model(windows.unflatten(1, (-1, 8))).tanh(), self.reference(windows)

    def reference(self, windows):
        forecast = windows.median(1, keepdim=True).values.expand(-1, HORIZON)
        smooth = torch.nn.functional.pad(windows[:, None], (2, 2), "reflect")[:, 0].unfold(1, 5, 1).median(2).values
        return torch.cat([smooth] * (self.task != "forecast") + [forecast] * (self.task != "reconstruction"), 1)

    def quantiles(self, windows):
        return windows.median(1, keepdim=True).values + torch.tensor([-1.0, 0.0, 1.0])

    def encode(self, windows, features_only=False):
        Toy.windows_seen += len(windows)
        return super().encode(windows, features_only)


class Reconstructing(Toy):
    task = "reconstruction"


class Both(Toy):
    task = "both"


class FeaturesOnly(Toy):
    task = "features"

    def forward(self, windows):
        return super().forward(windows)[0], windows[:, :0]


class NotANumber(Toy):
    def forward(self, windows):
        features, prediction = super().forward(windows)
        return features * torch.nan, prediction


def spec_of(backbone, name=None):
    name = name or backbone.__name__
    return BackboneSpec(
        name=name,
        load=backbone,
        task=backbone.task,
        has_quantiles=backbone is Toy,
        context=CONTEXT,
        context_step=8,
        max_horizon=HORIZON,
    )


class Troubled(Detector):
    """Misbehaves on the demo's one series with several channels."""

    def _score(self, values, by_channel):
        trouble = os.environ.get("TROUBLE") if values.shape[1] > 1 else None
        if trouble == "raise":
            raise RuntimeError("the real cause")
        if trouble == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if trouble == "hang":
            time.sleep(600)
        return values[:, 0] * {"nan": float("nan"), "constant": 0.0}.get(trouble, 1.0)


class Stalling(Detector):
    """Hangs for good on a cluster node that says so, after leaving a mark."""

    def _score(self, values, by_channel):
        if mark := os.environ.get("STALL_MARK"):
            Path(mark).touch()
            time.sleep(600)
        return values[:, 0]


TOY, RECONSTRUCTING, BOTH, NOT_A_NUMBER = map(spec_of, (Toy, Reconstructing, Both, NotANumber))
FEATURES_ONLY = spec_of(FeaturesOnly)
TROUBLED = DetectorSpec(name="Troubled", build=Troubled)
STALLING = DetectorSpec(name="Stalling", build=Stalling)

ENTRY_POINTS = """
[tab_ncl.backbones]
Toy = tests.toys:TOY
Reconstructing = tests.toys:RECONSTRUCTING
Both = tests.toys:BOTH
FeaturesOnly = tests.toys:FEATURES_ONLY
NotANumber = tests.toys:NOT_A_NUMBER
[tab_ncl.detectors]
Troubled = tests.toys:TROUBLED
Stalling = tests.toys:STALLING
"""
