suite: tsb-ad-u
detectors: [Ensemble]
