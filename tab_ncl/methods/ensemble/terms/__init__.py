"""The ensemble's kinds of evidence. Each term says what fault it is for, and when it is silent.

Read `base.py` first. Sizes are in training deviations, and lengths in rows. A pair of numbers is a soft limit: where a
sign starts to count, and where it counts in full. The weights and limits were chosen together, on TSB-AD's Tuning
lists, the development series and generated ones.
"""
