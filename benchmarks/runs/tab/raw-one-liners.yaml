# The paper's Last-1 and Last-3 do not standardise the channels, which shows on NYC.
suite: tab
detectors: [{name: [Last-1, Last-3], units: raw}]
