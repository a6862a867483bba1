# The paper's comparison on TAB, with the controls.
suite: tab
detectors:
  - name: [TTM, TTM+NCL, TTM+NCL-Untrained, TTM+Halfway, TTM+Smooth]
  - name: [Chronos, Chronos+NCL, Chronos+NCL-Untrained, Chronos+Halfway, Chronos+Smooth]
  - name: [TSPulse, TSPulse+NCL, TSPulse+NCL-Untrained, TSPulse+Halfway, TSPulse+Smooth]
  - name: [Last-1, Last-3, Centered-5, Var-10, Var-100, Var-1000, Random]
