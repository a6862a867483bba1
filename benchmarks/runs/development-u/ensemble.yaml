# Give --data and --file-list for the development series.
suite: tsb-ad-u-tuning
detectors: [Ensemble, Memory]
