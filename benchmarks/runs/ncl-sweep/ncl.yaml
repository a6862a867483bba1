# Give --data a folder with the Tuning and development series, and one of the board's results files as --file-list.
suite: tsb-ad-u-tuning
precision: float32
seeds: 1
settings: {horizon: 32}
detectors:
  - {name: Chronos+NCL, features: [encoder, encoder.0, encoder.1, encoder.2, decoder], epochs: [0, 5]}
  - {name: Chronos+NCL, features: [encoder, encoder.0, encoder.1, encoder.2, decoder], epochs: 100, learning_rate: 0.001}
  - {name: Chronos+NCL, epochs: [5, 100], learning_rate: [0.0001, 0.01]}
  - {name: Chronos+NCL, shots: 50, epochs: 0}
  - {name: Chronos+NCL, shots: 50, epochs: 100, learning_rate: [0.0001, 0.001]}
