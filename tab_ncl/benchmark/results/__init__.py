"""From result rows to rankings, comparisons and tables. Nothing here runs a detector.

Read `key.py` first: it says what a result is. `records.py` describes one stored result, `store.py` keeps a run's
records in its folder, and `rows.py` writes them as a table. `results.py` turns the rows into the figures that
everything else here uses.
"""
