# The paper's other baselines. TimesNet trains for about 20 s a series, so each gets one seed.
suite: tab
datasets: [NAB, MSL, SMAP]
seeds: 1
detectors: [LOF, DLinear, TimesNet]
