# The reading that came closest to the paper for Chronos and TTM, on a backbone that took no part in choosing it.
suite: tab
seeds: 1
detectors:
  - {name: TSPulse+NCL, head_units: series, head: per-patch, gate: 0.25}
  - {name: TSPulse+Shrunk, gate: 0.25}
