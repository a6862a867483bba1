# CoRA where it has channels to relate.
suite: tsb-ad-m
datasets: [MSL, SMAP, SMD]
seeds: 1
detectors:
  - {name: [Chronos+CoRA, TTM+CoRA], horizon: 32}
