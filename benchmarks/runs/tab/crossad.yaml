# It needs a clone of qcshentu/CrossAD in the working directory, and the extra `rivals`.
suite: tab
datasets: [NAB, MSL, SMAP]
seeds: 1
detectors:
  - {name: CrossAD, checkout: CrossAD}
