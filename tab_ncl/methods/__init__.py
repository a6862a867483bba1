"""The detectors. Each folder holds one method: its terms, how they are joined, and its parameters.

Read `baselines/one_liners.py` for the simplest method, and `foundation.py` for `X` and `X+NCL`.
"""
