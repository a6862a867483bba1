# The number of NormSpace directions.
suite: tab
datasets: [IOPS, NAB, MSL, SMAP]
detectors:
  - {name: TTM+NCL, k: [8, 12, 16, 20, 24]}
