suite: tab
detectors:
  - {name: Ensemble, live: [false, true]}
  - Chronos+NCL-Ensemble
