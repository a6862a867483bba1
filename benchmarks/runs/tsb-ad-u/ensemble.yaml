suite: tsb-ad-u
detectors: [{name: Ensemble, live: [false, true]}]
