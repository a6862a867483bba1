"""Normality Constraint Learning, as section 4 of the paper (arXiv 2610.06453) has it: tensors in, tensors out.

Shapes: B windows, M patches a window, N patches in all, d feature width, k directions, H predicted points.
"""
