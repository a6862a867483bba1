# The best setting of the sweep, on series that played no part in it. Audit the run afterwards.
suite: tab
datasets: [NAB, MSL, SMAP]
precision: float32
settings: {horizon: 32}
detectors: [Chronos, {name: Chronos+NCL, shots: 50, epochs: 100}, {name: Chronos+NCL-Untrained, shots: 50}]
