# The paper's Table 2.
suite: tab
datasets: [IOPS, NAB, MSL, SMAP]
detectors:
  - TTM
  - {name: TTM+NCL, parts: [NPC, N, P, C, NP, PC]}
