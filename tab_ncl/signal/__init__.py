"""Arrays in, arrays out: what the methods compute with. Nothing here knows a detector, or imports torch.

Sizes are in deviations of the training part, because the methods standardise each channel first.

The files are independent of each other. `windows.py` and `neighbours.py` are the most used.
"""
