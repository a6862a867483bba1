# Rows that need no data, so that the check against the code can run anywhere.
suite: demo
detectors:
  - name: [Chronos, Chronos+NCL, Chronos+NCL-Memory, TTM, TTM+NCL, TSPulse, TSPulse+NCL]
  - name: [Memory, Ensemble-Alarms, Var-10, Var-100, Var-1000, Random]
  - {name: Ensemble, live: [false, true]}
