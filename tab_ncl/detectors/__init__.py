"""The contract of a detector. A plugin registers a `DetectorSpec`, for a `Method` or a subclass of `Detector`.

Read `method.py` first. `base.py` has the `Detector` that users hold, and `stream.py` is how new rows reach it.
"""

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.method import Method, Scores
from tab_ncl.detectors.rows import Reach, Rows
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.settings import Setting

__all__ = ["Detector", "DetectorSpec", "Method", "Reach", "Rows", "Scores", "Setting"]
