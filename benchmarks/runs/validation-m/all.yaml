# Give --data and --file-list for these series. Nothing is tuned on them.
suite: tsb-ad-m-tuning
detectors: [{name: Ensemble, live: [false, true]}, Memory, Var-100]
