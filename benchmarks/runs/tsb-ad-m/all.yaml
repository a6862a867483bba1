suite: tsb-ad-m
detectors:
  - {name: [Chronos+NCL-Memory, TSPulse+NCL-Memory, Memory, Var-100, Random]}
  - {name: [Chronos, Chronos+NCL, TTM, TTM+NCL], horizon: 8}
