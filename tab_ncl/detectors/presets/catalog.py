"""The presets' entry points, apart from their code so that listing them does not import torch."""

from tab_ncl.adapters import Adapter
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.settings import Setting

MEMORY_SETTINGS = {
    "shortest_window": Setting(64, "points in the shortest window", low=4, high=4096),
    "longest_window": Setting(256, "points in the longest window, at most", low=4, high=4096),
    "window_ratio": Setting(4, "from one window length to the next", low=2, high=16),
    "memory": Setting(2000, "training windows kept for each length, at most", low=10, high=20_000),
    "neighbours": Setting(2, "nearest remembered windows that a distance is averaged over", low=1, high=50),
    "shape_weight": Setting(1.5, "weight of a window's shape, against 1 for its amplitude", low=0, high=100),
    # A small ridge scores as well, but overfits: the training part then looks far more normal than new normal data.
    "ridge": Setting(3.0, "limit on the whitening of shapes", low=1e-4, high=100),
    "density_weight": Setting(0.5, "share of the score that is relative to the neighbours' spacing", low=0, high=1),
    "cleaning": Setting(0.1, "largest share of training windows that may be dropped as anomalous", low=0, high=0.5),
    "relations": Setting(True, "whether to score each channel against the others"),
    "scaling": Setting("fit", "what terms are scaled by: the training part, or the scored span", ("fit", "span")),
}

MEMORY = DetectorSpec(
    name="Memory",
    build="tab_ncl.detectors.presets.memory:Memory",
    summary="distance to remembered normal windows, with no foundation model",
    settings=MEMORY_SETTINGS,
)
NCL_MEMORY = Adapter(
    name="NCL-Memory",
    preset=MEMORY.build,
    summary="distance to remembered normal windows",
    settings=MEMORY_SETTINGS,
    rivals=("Memory", "{X}+NCL"),
    version=MEMORY.version,
)

_TERMS = ("memory", "amplitude", "shape", "cycle", "points", "spikes", "joint", "relations", "switches")
ENSEMBLE = DetectorSpec(
    name="Ensemble",
    build="tab_ncl.detectors.presets.ensemble:Ensemble",
    summary="window, point and joint evidence together, with no foundation model",
    settings={
        "live": Setting(False, "use the training part alone as reference and scale, so that it can stream"),
        "reference": Setting(2048, "windows that each window is compared with, at most", low=64, high=16_384),
        "without": Setting("nothing", "a term to leave out", ("nothing", *_TERMS)),
    },
    rivals=("Memory",),
    version=MEMORY.version,  # add to this, so that a change to either retires the ensemble's records
)
NCL_ENSEMBLE = Adapter(
    name="NCL-Ensemble",
    preset=ENSEMBLE.build,
    summary="the ensemble, with windows also compared by the model's features",
    settings=ENSEMBLE.settings,
    rivals=("Ensemble", "{X}+NCL-Memory"),
    version=ENSEMBLE.version,
)
ALARMS = DetectorSpec(
    name="Ensemble-Alarms",
    build="tab_ncl.detectors.presets.alarms:Alarms",
    summary="the ensemble's kinds of evidence, each calibrated by itself, for flags that hug an event",
    settings={"period": Setting(0, "rows in a day or week; `detect` takes it from the timestamps", low=0, high=10**6)},
)
