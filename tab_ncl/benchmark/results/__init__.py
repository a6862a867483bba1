"""From result rows to rankings, comparisons and tables. Nothing here runs a detector.

Read `key.py` first: it says what a result is. `rows.py` and `records.py` store results, and `results.py` turns them
into the figures that everything else here uses.
"""
