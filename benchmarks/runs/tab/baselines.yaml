# The paper's other baselines. TimesNet trains for about 20 s a series, so each gets one seed.
suite: tab
datasets: [NAB, MSL, SMAP]
seeds: 1
# For CrossAD, add --detector CrossAD --set checkout=CLONE.
detectors: [LOF, DLinear, TimesNet]
