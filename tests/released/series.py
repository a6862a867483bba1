"""The series that the detectors in saved_2 and later folders were fitted on and scored. It must not change."""

import numpy as np
import pandas as pd

TRAIN, ROWS, FAULT = 330, 660, 500


def plant(channels):
    """Three related sensors and a switch, or the first of them."""
    random = np.random.RandomState(0)
    cycle = np.sin(2 * np.pi * np.arange(ROWS) / 24)
    sensors = cycle[:, None] * [1, -2, 0.5] + random.normal(0, 0.05, (ROWS, 3))
    sensors[FAULT, 0] += 3
    return pd.DataFrame(np.column_stack([sensors, cycle > 0])[:, :channels]).add_prefix("channel ")


def timed_plant():
    total = np.random.RandomState(1).poisson(100, ROWS).cumsum()
    return plant(1).assign(total=total, time=pd.date_range("2025-01-01", periods=ROWS, freq="h"))


def shops():
    """A long table as a German spreadsheet writes it, with a row for each of 2,600 hours and two shops."""
    times, random = pd.date_range("2025-01-01", periods=2600, freq="h"), np.random.RandomState(2)
    wave = 100 + 30 * np.sin(2 * np.pi * times.hour.to_numpy() / 24)
    parts = [
        pd.DataFrame({"Zeit": times.strftime("%d.%m.%Y %H:%M"), "shop": name, "Umsatz": size * wave})
        for name, size in (("007", 1), ("Nord", 5))
    ]
    table = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    table["Umsatz"] = (table["Umsatz"] + random.normal(0, 2, len(table))).round(1)
    table.loc[5101, "Umsatz"] /= 2
    return table
