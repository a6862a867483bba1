# The paper's comparison on multivariate series. A horizon of 32 costs a thirty-second of the default.
suite: tsb-ad-m
detectors:
  - {name: [Chronos, Chronos+NCL, Chronos+NCL-Untrained, Chronos+Halfway, Chronos+Shrunk, Chronos+Smooth], horizon: 32}
  - {name: [TTM, TTM+NCL, TTM+NCL-Untrained, TTM+Halfway, TTM+Shrunk, TTM+Smooth], horizon: 32}
