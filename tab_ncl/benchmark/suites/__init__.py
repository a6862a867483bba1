"""Benchmark suites: series in datasets, with a protocol. Read `base.py` first; `tab.py` is a whole example."""
