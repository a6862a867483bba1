# Give --data and --file-list for the development series.
suite: tsb-ad-u-tuning
detectors:
  - name: Ensemble
    without: [nothing, memory, amplitude, shape, cycle, texture, surroundings, points, spikes, dynamics, level, bursts]
  - Memory
