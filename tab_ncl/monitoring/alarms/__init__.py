"""`Ensemble-Alarms` and `X+Alarms`: several kinds of evidence, each calibrated by itself. See docs/alarms.md.

A sum of terms ranks well, but it spreads a blip over its longest window and dilutes what only one term sees. Here a
score is the log return period of the rarest single term: the natural logarithm of the rows from one such event to
the next.

Read `method.py` first. A channel's rows go through these files in turn:

1. `expectation.py` forecasts each row, with the `smoother.py` and the models that `learning.py` chose in training.
2. `observing.py` turns the forecasts' errors into a signal for each term.
3. `evidence.py` turns a signal into log return periods, by the tables that `calibration.py` made in training.
4. `band.py` does the reverse, and says which values would have raised no alarm.
"""

from tab_ncl.adapters import Adapter
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.monitoring.alarms.parameters import Parameters
from tab_ncl.settings import settings_of

ALARMS = DetectorSpec(
    name="Ensemble-Alarms",
    method="tab_ncl.monitoring.alarms.method:Alarms",
    summary="the rarest of several kinds of evidence, each calibrated by itself, for flags that hug an event",
    settings={name: each for name, each in settings_of(Parameters).items() if name != "forecasts"},
    version=5,
)
MODEL_ALARMS = Adapter(
    name="Alarms",
    preset=ALARMS.method,
    random=False,
    summary="the alarms, with the model's forecasts in their expectation",
    settings=settings_of(Parameters),
    needs_quantiles=True,
    rivals=(ALARMS.name,),
    version=ALARMS.version,
)
