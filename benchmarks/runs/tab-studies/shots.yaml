# The number of training windows.
suite: tab
datasets: [IOPS, NAB, MSL, SMAP]
detectors:
  - {name: TTM+NCL, shots: [1, 3, 5, 10, 20]}
