suite: tsb-ad-m
detectors: [Chronos+NCL-Memory, Memory, Var-100, Centered-5, Random]
