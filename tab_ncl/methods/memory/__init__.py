"""`Memory` and `X+NCL-Memory`: how far each window lies from the remembered training windows. See docs/memory.md.

Read `method.py` first.
"""

from tab_ncl.adapters import Adapter
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.methods.memory.parameters import Parameters
from tab_ncl.settings import settings_of

MEMORY = DetectorSpec(
    name="Memory",
    method="tab_ncl.methods.memory.method:Memory",
    summary="distance to remembered normal windows, with no foundation model",
    settings=settings_of(Parameters),
)
NCL_MEMORY = Adapter(
    name="NCL-Memory",
    preset=MEMORY.method,
    random=False,
    summary="distance to remembered normal windows",
    settings=MEMORY.settings,
    rivals=("Memory", "{X}+NCL"),
    version=MEMORY.version,
)
