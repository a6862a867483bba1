suite: tab
datasets: [IOPS, NAB, MSL, SMAP]
detectors:
  - {name: [TTM, TTM+NCL], horizon: [1, 8, 32, 96]}
