# Give --data a folder with the Tuning and development series, and one of the board's results files as --file-list.
suite: tsb-ad-u-tuning
precision: float32
seeds: 1
detectors:
  - {name: Chronos+NCL, checkpoint: [amazon/chronos-bolt-small, amazon/chronos-bolt-base], horizon: 32, epochs: [0, 5, 100]}
  - {name: Chronos+NCL-Memory, checkpoint: [amazon/chronos-bolt-small, amazon/chronos-bolt-base], shortest_window: 256, memory: 250}
