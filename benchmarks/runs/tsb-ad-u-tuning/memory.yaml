# Each part of the memory detector taken away in turn, on the list that its settings were chosen on.
suite: tsb-ad-u-tuning
detectors:
  - name: [Chronos+NCL-Memory, TTM+NCL-Memory, TSPulse+NCL-Memory, Memory]
  - {name: Chronos+NCL-Memory, shape_weight: 0}
  - {name: Chronos+NCL-Memory, ridge: [0.03, 100]}
  - {name: Chronos+NCL-Memory, density_weight: 0}
  - {name: Chronos+NCL-Memory, cleaning: 0}
  - {name: Chronos+NCL-Memory, longest_window: 64}
  - {name: Chronos+NCL-Memory, shortest_window: 256}
  - {name: Chronos+NCL-Memory, scaling: span}
