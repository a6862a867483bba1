"""Normality Constraint Learning, as section 4 of the paper (arXiv 2610.06453) has it: tensors in, tensors out.

Shapes: B windows, M patches a window, N patches in all, d feature width, k directions, H predicted points.

Read `module.py` first. It joins the three parts, which are in `normspace.py`, `patchnt.py` and `connc.py`.
"""
