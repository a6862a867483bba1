# Give --data and --file-list for the development series.
suite: tsb-ad-m-tuning
detectors:
  - name: Ensemble
    without: [nothing, joint, relations, switches, lasting, episodes]
  - Memory
