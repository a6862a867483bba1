# `tab-ncl audit` adds the controls to this run.
suite: tab
datasets: [NAB, MSL, SMAP]
precision: float32
settings: {horizon: 32}
detectors: [Chronos, {name: Chronos+NCL, shots: 50, epochs: [0, 100]}]
