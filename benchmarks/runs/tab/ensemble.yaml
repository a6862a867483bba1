suite: tab
detectors: [Ensemble]
