suite: tsb-ad-m
detectors: [Ensemble]
