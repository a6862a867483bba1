# Give --data and --file-list for these series.
suite: tsb-ad-m-tuning
detectors: [Ensemble, Memory, Var-100]
