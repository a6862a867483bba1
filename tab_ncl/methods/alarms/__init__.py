"""`Ensemble-Alarms`: several kinds of evidence, each calibrated by itself. See docs/alarms.md.

A sum of terms ranks well, but it spreads a blip over its longest window and dilutes what only one term sees. Here a
score is the rarest single piece of evidence: the natural logarithm of the rows from one such event to the next.
"""

from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.methods.alarms.parameters import Parameters
from tab_ncl.settings import settings_of

ALARMS = DetectorSpec(
    name="Ensemble-Alarms",
    build="tab_ncl.methods.alarms.detector:Alarms",
    summary="the rarest of several kinds of evidence, each calibrated by itself, for flags that hug an event",
    settings=settings_of(Parameters),
)
