# Give --data a folder with the Tuning and development series, and one of the board's results files as --file-list.
suite: tsb-ad-u-tuning
precision: float32
seeds: 1
contaminate: 0.1
detectors:
  - {name: Chronos+NCL, horizon: 32, epochs: [0, 5]}
  - {name: [Memory, Chronos+NCL-Memory], shortest_window: 256, memory: 250}
