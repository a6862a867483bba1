# Give --data a folder with the Tuning and development series, and one of the board's results files as --file-list.
suite: tsb-ad-u-tuning
precision: float32
seeds: 1
settings: {shortest_window: 256, memory: 250}
detectors:
  - Memory
  - {name: Chronos+NCL-Memory, features: [encoder, encoder.0, encoder.1, encoder.2]}
