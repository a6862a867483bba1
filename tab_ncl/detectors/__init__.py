"""Detectors. A plugin subclasses `Detector` and registers a `DetectorSpec`."""

from tab_ncl.detectors.base import Detector
from tab_ncl.detectors.spec import DetectorSpec
from tab_ncl.settings import Setting
from tab_ncl.terms.block import Reach

__all__ = ["Detector", "DetectorSpec", "Reach", "Setting"]
