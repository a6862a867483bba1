"""`Ensemble` and `X+NCL-Ensemble`: a weighted sum of several kinds of evidence. See docs/ensemble.md.

Read `span.py` first: it scores a whole span. `live.py` scores against the training part alone. Each kind of evidence
is a term in `terms/`, with its weight and the numbers that it was tuned in.
"""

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
    version=8,  # it contains `Memory`'s windows, so raise this whenever that version rises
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
