suite: tab
detectors: [{name: Ensemble, live: [false, true]}, {name: Chronos+NCL-Ensemble, features: encoder.2}]
