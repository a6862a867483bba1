# Each term of the ensemble taken away in turn. Give --data and --file-list to run it on development series.
suite: tsb-ad-u-tuning
detectors:
  - name: Ensemble
    without: [nothing, memory, amplitude, shape, cycle, texture, surroundings, points, spikes, dynamics, level, bursts]
  - Memory
