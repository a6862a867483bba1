"""Bridges into TSB-AD's and TAB's own runners.

Each of the two files is complete in itself.
"""
