"""Bridges into TSB-AD's and TAB's own runners."""
