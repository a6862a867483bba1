suite: tab
detectors: [Memory, Chronos+NCL-Memory, TTM+NCL-Memory, TSPulse+NCL-Memory]
