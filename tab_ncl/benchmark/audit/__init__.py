"""`tab-ncl audit`: whether a gain is learnt, or comes from smoothing, ties, one dataset or one seed."""
