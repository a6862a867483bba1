"""`Ensemble` and `X+NCL-Ensemble`: a weighted sum of several kinds of evidence. See docs/ensemble.md.

`formula.py` says which terms there are and how they are joined, and `parameters.py` has every number in it.
"""

from tab_ncl.adapters import Adapter
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.methods.memory import MEMORY
from tab_ncl.settings import settings_of

ENSEMBLE = DetectorSpec(
    name="Ensemble",
    build="tab_ncl.methods.ensemble.detector:Ensemble",
    summary="window, point and joint evidence together, with no foundation model",
    settings=settings_of(Parameters),
    rivals=("Memory",),
    version=MEMORY.version + 2,  # a sum, so that a change to either retires the ensemble's records
)
NCL_ENSEMBLE = Adapter(
    name="NCL-Ensemble",
    preset=ENSEMBLE.build,
    summary="the ensemble, with windows also compared by the model's features",
    settings=ENSEMBLE.settings,
    rivals=("Ensemble", "{X}+NCL-Memory"),
    version=ENSEMBLE.version,
)
