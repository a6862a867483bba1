suite: tsb-ad-m-tuning
detectors: [Ensemble, Memory]
