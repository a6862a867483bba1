# Chronos-2 is fourteen times the size of Chronos, so it gets two small datasets and a longer horizon.
suite: tab
datasets: [NAB, MSL]
detectors:
  - {name: [Chronos-2, Chronos-2+NCL, Chronos-2+NCL-Untrained, Chronos-2+Halfway, Chronos-2+Smooth], horizon: 8}
