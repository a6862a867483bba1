# Other readings of the paper, to see whether any reaches its figures. No default was chosen from these.
suite: tab
datasets: [NAB, MSL, SMAP]
detectors:
  - {name: [Chronos, Chronos+NCL]}
  - {name: [Chronos+NCL, TTM+NCL], features: decoder}
  - {name: [Chronos+NCL, TTM+NCL], head: per-patch}
  - {name: [Chronos+NCL, TTM+NCL], head_units: series}
  - {name: [Chronos+NCL, TTM+NCL], combine: sum}
  - {name: [Chronos+NCL, TTM+NCL], gate: 0.9}
  - {name: [Chronos, Chronos+NCL], horizon: 8}
  - {name: [Chronos, Chronos+NCL], horizon: 8, checkpoint: amazon/chronos-bolt-small}
  - {name: [Chronos, Chronos+NCL, TTM, TTM+NCL], target: input}
