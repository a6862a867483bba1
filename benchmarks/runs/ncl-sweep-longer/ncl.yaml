# Give --data a folder with the Tuning and development series, and one of the board's results files as --file-list.
suite: tsb-ad-u-tuning
precision: float32
seeds: 1
detectors:
  - {name: Chronos+NCL, horizon: 32, shots: 50, epochs: [0, 100]}
