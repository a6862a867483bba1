# The paper's Figures 3 to 5. A trained copy needs a pass of its own, so all get a longer horizon and one seed.
suite: tab
datasets: [NAB, MSL, SMAP]
seeds: 1
detectors:
  - {name: [Chronos, Chronos+NCL, Chronos+LoRA, Chronos+CoRA, Chronos+Finetune], horizon: 16}
  - {name: [TTM, TTM+NCL, TTM+LoRA, TTM+CoRA, TTM+Finetune], horizon: 16}
  - {name: [TSPulse, TSPulse+NCL, TSPulse+LoRA, TSPulse+CoRA, TSPulse+Finetune]}
