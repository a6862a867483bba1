# Rows that need no data, so that the check against the code can run anywhere.
suite: demo
detectors: [Chronos, Chronos+NCL, Chronos+NCL-Memory, TTM, TTM+NCL, TSPulse, TSPulse+NCL, Memory, Var-100, Random]
