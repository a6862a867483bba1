# The points that the paper leaves open, one at a time.
suite: tsb-ad-u-tuning
file_list: benchmarks/runs/tsb-ad-u-tuning/short-series.csv
seeds: 2
detectors:
  - {name: [Chronos, TTM, Chronos+Halfway, TTM+Halfway]}
  - {name: [Chronos+NCL, TTM+NCL], combine: [product, sum], gate: [0.25, 0.5, 0.75, 0.9]}
  - {name: [Chronos+NCL, TTM+NCL], head_units: series}
  - {name: [Chronos+NCL, TTM+NCL], head: per-patch}
  - {name: [Chronos+NCL, TTM+NCL], head_init: zero}
  - {name: [Chronos+NCL, TTM+NCL], sign: largest}
  - {name: [Chronos+NCL, TTM+NCL], sampling: spread}
  - {name: [Chronos+NCL, TTM+NCL], features: decoder}
  - {name: [Chronos, TTM, Chronos+NCL, TTM+NCL], horizon: [8, 32]}
  - {name: [Chronos, TTM, Chronos+NCL, TTM+NCL], target: input}
