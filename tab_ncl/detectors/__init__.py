"""The contract of a detector. A plugin subclasses `Detector` and registers a `DetectorSpec`."""

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.block import Reach
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.settings import Setting

__all__ = ["Detector", "DetectorSpec", "Reach", "Setting"]
