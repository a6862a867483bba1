# A horizon of 8 costs an eighth of the default, and did as well on the Tuning list.
suite: tsb-ad-u
detectors:
  - {name: [Chronos+NCL-Memory, TSPulse+NCL-Memory, Memory, Var-10, Var-100, Var-1000, Centered-5, Random]}
  - {name: [Chronos, Chronos+NCL, TTM, TTM+NCL], horizon: 8}
