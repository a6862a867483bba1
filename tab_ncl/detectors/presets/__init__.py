"""Detectors that are a choice of terms and a way to join them."""
