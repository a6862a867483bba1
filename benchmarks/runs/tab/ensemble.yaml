suite: tab
detectors: [{name: Ensemble, live: [false, true]}]
