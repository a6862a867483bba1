"""What `X+NAME` does to a backbone. A plugin subclasses `adapters.readout.Readout` and registers an `Adapter`."""

from tab_ncl.adapters.spec import Adapter

__all__ = ["Adapter"]
