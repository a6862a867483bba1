"""`tab-ncl audit`: whether a gain is learnt, or comes from smoothing, ties, one dataset or one seed.

`controls.py` runs what is needed, `questions.py` turns the rows into findings, and `wording.py` into sentences.
"""
