"""The built-in backbones, and the rivals that bring a network of their own. Each wraps its vendor's model.

Read `specs.py` first, which describes every backbone without importing it.
"""
