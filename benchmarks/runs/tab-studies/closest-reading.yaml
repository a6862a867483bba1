# The crossed reading that came closest to the paper, and its control, on every series.
suite: tab
seeds: 1
detectors:
  - {name: [Chronos+NCL, TTM+NCL, TSPulse+NCL], head_units: series, head: per-patch, gate: 0.25}
  - {name: [Chronos+Shrunk, TTM+Shrunk, TSPulse+Shrunk], gate: 0.25}
