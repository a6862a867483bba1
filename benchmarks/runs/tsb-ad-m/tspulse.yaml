# TSPulse forecasts 16 steps at most, and has many patches, so NCL gets one seed.
suite: tsb-ad-m
seeds: 1
detectors: [TSPulse, TSPulse+NCL, TSPulse+NCL-Untrained, TSPulse+Halfway, TSPulse+Shrunk, TSPulse+Smooth]
