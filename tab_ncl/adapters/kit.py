"""The public parts for writing an adapter, or a variant of NCL. Importing them imports torch."""

from tab_ncl.adapters.ncl.module import NCL, Examples
from tab_ncl.adapters.ncl.normspace import normspace
from tab_ncl.adapters.ncl.readout import NCLReadout
from tab_ncl.adapters.readout import Reading, Readout, Shots, Weights, descend
from tab_ncl.backbones.base import Encoding

__all__ = [
    "NCL",
    "Encoding",
    "Examples",
    "NCLReadout",
    "Reading",
    "Readout",
    "Shots",
    "Weights",
    "descend",
    "normspace",
]
