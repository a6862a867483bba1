# Both units of NCL's head, crossed with the ways to cut windows. Chronos's context is 96 already.
suite: tab
datasets: [IOPS, NAB, MSL, SMAP]
seeds: 1
detectors:
  - {name: [Chronos, TTM], horizon: [8, 32]}
  - {name: [Chronos+NCL, TTM+NCL], horizon: [8, 32], head_units: [window, series]}
  - {name: [Chronos, TTM], target: input}
  - {name: [Chronos+NCL, TTM+NCL], target: input, head_units: [window, series]}
  - {name: TTM, context: 96, horizon: [1, 8, 32]}
  - {name: TTM+NCL, context: 96, horizon: [1, 8, 32], head_units: [window, series]}
  - {name: TTM, context: 96, target: input}
  - {name: TTM+NCL, context: 96, target: input, head_units: [window, series]}
  - {name: [Chronos+NCL, TTM+NCL], head_units: series}
