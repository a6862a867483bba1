# TimesFM costs twenty times what Chronos does, so it gets two small datasets.
suite: tab
datasets: [NAB, MSL]
detectors: [TimesFM, TimesFM+NCL, TimesFM+NCL-Untrained, TimesFM+Halfway, TimesFM+Smooth]
