suite: tsb-ad-u-tuning
detectors: [Ensemble, Memory]
