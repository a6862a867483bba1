"""Fit on a normal month, save the detector, and find a stuck sensor later on."""

import numpy as np
import pandas as pd

import tab_ncl

hours = pd.date_range("2025-01-01", periods=2000, freq="h")
daily = np.sin(2 * np.pi * hours.hour.to_numpy() / 24)
noise = np.random.default_rng(0).normal(0, 0.05, (2, len(hours)))
plant = pd.DataFrame({"flow": daily + noise[0], "pressure": 3 * daily + noise[1]}, index=hours)
plant.loc["2025-03-02", "pressure"] = 0.0

tab_ncl.create("Ensemble").fit(plant.loc["2025-01"]).save("plant.safetensors")

scores, by_channel = tab_ncl.load("plant.safetensors").explain(plant)
worst = scores.argmax()
print(f"Most anomalous hour: {plant.index[worst]}, driven by {plant.columns[by_channel[worst].argmax()]}")
