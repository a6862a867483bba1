"""From a name, an address or a saved file to a detector, whether ours or someone else's.

Read `registry.py` first: `create` there is how every detector is made. `family.py` builds `X+NAME` from a backbone.
"""
