# Give --data and --file-list for the development series.
suite: tsb-ad-m-tuning
detectors: [Ensemble, Memory]
