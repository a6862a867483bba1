"""Running a benchmark. Read `plan.py`, which finds what is missing, and then `execution.py`, which carries that out.

A job scores one series in a worker (`scoring.py`). Metrics are then applied to its scores (`evaluation.py`).
"""
