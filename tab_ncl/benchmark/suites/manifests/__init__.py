"""The names and lengths of the suites' series. No values."""
