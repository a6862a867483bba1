"""From labels and scores to figures. Read `metric.py` and `protocol.py` first; `protocols.py` has TAB's and TSB-AD's.

The built-in metrics equal each suite's own to 1e-9, without a pass over the series for each threshold and buffer.
"""
