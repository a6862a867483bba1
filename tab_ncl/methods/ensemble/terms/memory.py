"""The windows of the detector `Memory`, as a term."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tab_ncl.backbones.windows import Workload
from tab_ncl.detectors.rows import Reach
from tab_ncl.methods.ensemble.channels import Sensor
from tab_ncl.methods.ensemble.scales import LiveScale, SpanScale
from tab_ncl.methods.ensemble.terms.base import LiveTerm
from tab_ncl.methods.ensemble.terms.search import SPAN_OVERLAP
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.methods.memory.windows import ChannelMemory, WindowMemory
from tab_ncl.signal.levels import drifts, is_stationary

if TYPE_CHECKING:
    from tab_ncl.backbones.encoder import Encoder

BACKBONE_SHARE = 0.5  # of the weight of `memory`, which a backbone takes over
BACKBONE_WINDOW = 256  # rows
BACKBONE_MEMORY = 500  # windows; a backbone is costly, so it gets one length and a quarter of the usual memory


@dataclass(frozen=True)
class RememberedWindows:
    windows: WindowMemory
    memory: ChannelMemory

    @property
    def reach(self) -> Reach:
        return self.windows.reach(self.memory)

    def score(self, x: np.ndarray, train_start: int | None) -> np.ndarray:
        return LiveScale().term(self.windows.score(self.memory, x, train_start))


class Memory(LiveTerm):
    """For a window that is unlike every training window, in shape and amplitude together. It is never silent."""

    name = "memory"

    def __init__(self, sensors: int, live: bool, weight: float) -> None:
        params = Parameters() if live else Parameters(strides_in_a_window=SPAN_OVERLAP)
        self.windows = WindowMemory(params, None, sensors, smooth=True)
        self.weight = weight

    def over_span(self, sensor: Sensor) -> np.ndarray:
        memory = self.windows.fit(sensor.train, keep_level=not drifts(sensor.train))
        distances = self.windows.score(memory, sensor.x, sensor.train_start)
        # A z-score below 0 would only tell training rows from later ones.
        return np.maximum(SpanScale().term(distances), 0)

    def fit(self, train: np.ndarray) -> RememberedWindows:
        return RememberedWindows(self.windows, self.windows.fit(train, keep_level=is_stationary(train)))


class BackboneMemory(Memory):
    """As `Memory`, with a backbone's features for a window's shape."""

    name = "backbone"

    def __init__(self, sensors: int, encoder: "Encoder") -> None:
        super().__init__(sensors, live=True, weight=BACKBONE_SHARE)
        params = Parameters(shortest_window=BACKBONE_WINDOW, memory=BACKBONE_MEMORY, strides_in_a_window=SPAN_OVERLAP)
        self.windows = WindowMemory(params, encoder, sensors, smooth=True)

    def workload(self, training_points: int, scored_points: int) -> list[Workload]:
        return self.windows.workload(training_points, scored_points)
