"""`Ensemble` and `X+NCL-Ensemble`: many kinds of evidence, scaled and added by one rule. See docs/ensemble.md."""

from tab_ncl.adapters import Adapter
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.methods.ensemble.parameters import Parameters
from tab_ncl.settings import settings_of

ENSEMBLE = DetectorSpec(
    name="Ensemble",
    method="tab_ncl.methods.ensemble.method:Ensemble",
    summary="window, point and joint evidence together, with no foundation model",
    settings=settings_of(Parameters),
    rivals=("Memory",),
    version=7,
)
NCL_ENSEMBLE = Adapter(
    name="NCL-Ensemble",
    preset=ENSEMBLE.method,
    random=False,
    summary="the ensemble, with windows also compared by the model's features",
    settings=ENSEMBLE.settings,
    rivals=("Ensemble", "{X}+NCL-Memory"),
    version=ENSEMBLE.version,
)
