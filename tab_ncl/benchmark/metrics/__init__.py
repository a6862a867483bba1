"""Each suite's own metrics, to 1e-9, without a pass over the series for each threshold and buffer."""
