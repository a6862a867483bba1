"""Keeping a committed leaderboard: entering it, checking entries, regenerating its rows, and timing its detectors.

The workflows only call these, as `tab-ncl submit`, `verify`, `regenerate` and `costs`.
"""
