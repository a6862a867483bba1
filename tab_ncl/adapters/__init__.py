"""What `X+NAME` does to a backbone. These names describe an adapter, and those in `kit` are for writing one.

Read `readout.py` first, and then `ncl/readout.py` as an example. `catalog.py` lists the built-in adapters.
"""

from tab_ncl.adapters.catalog import NCL_SETTINGS
from tab_ncl.adapters.spec import Adapter
from tab_ncl.settings import Setting

__all__ = ["NCL_SETTINGS", "Adapter", "Setting"]
