# Give --data a folder with the Tuning and development series, and one of the board's results files as --file-list.
suite: tsb-ad-u-tuning
precision: float32
seeds: 1
settings: {horizon: 32}
detectors:
  - {name: Chronos+NCL, checkpoint: amazon/chronos-bolt-small, epochs: [0, 5]}
