"""Detectors. A plugin subclasses `Detector` and registers a `DetectorSpec`."""

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.settings import Setting
from tab_ncl.detectors.spec import DetectorSpec

__all__ = ["Detector", "DetectorSpec", "Setting"]
