suite: tsb-ad-m
detectors: [{name: Ensemble, live: [false, true]}]
