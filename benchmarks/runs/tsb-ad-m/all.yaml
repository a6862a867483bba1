suite: tsb-ad-m
detectors: [Chronos+NCL-Memory, Memory, Var-10, Var-100, Var-1000, Centered-5, Random]
