# The terms across channels taken away in turn. Give --data and --file-list to run it on development series.
suite: tsb-ad-m-tuning
detectors:
  - {name: Ensemble, without: [nothing, joint, relations, switches, lasting, episodes]}
  - Memory
