# Each term of the ensemble taken away in turn, on the list that it was chosen on.
suite: tsb-ad-u-tuning
detectors:
  - {name: Ensemble, without: [nothing, memory, amplitude, shape, cycle, points, spikes]}
