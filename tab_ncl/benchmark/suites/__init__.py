"""Benchmark suites: each owns its series, split, scored span, metrics and way of averaging."""
