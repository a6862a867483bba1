# Give --data and --file-list for these series.
suite: tsb-ad-u-tuning
detectors: [Ensemble, Memory, Var-100]
