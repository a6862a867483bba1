"""A few seeded, generated series, so that the commands work with no data. They say nothing about real accuracy."""

from pathlib import Path

import numpy as np

from tab_ncl.benchmark.metrics.protocols import TSB_AD
from tab_ncl.benchmark.suites.base import Entry, Series, Suite
from tab_ncl.files import digest

_LENGTH = 2400
_TRAIN_LENGTH = 800
_PERIOD = 48
_NOISE = 0.08
_KINDS = ("spikes", "level_shift", "frequency_change", "flatline", "broken_relation")


class Demo(Suite):
    """Five noisy waves, each with one kind of anomaly."""

    name = "demo"
    protocol = TSB_AD
    about = "These series are synthetic."

    def entries(self, data: Path | None) -> list[Entry]:
        return [Entry(f"synthetic_{kind}.csv", "synthetic", _TRAIN_LENGTH) for kind in _KINDS]

    def digest(self, entry: Entry) -> str:
        series = self.read(entry)
        return digest([series.values.tolist(), series.labels.tolist()])

    def read(self, entry: Entry) -> Series:
        kind = entry.stem.removeprefix("synthetic_")
        phase = 2 * np.pi * np.arange(_LENGTH) / _PERIOD
        wave = np.sin(phase) + 0.4 * np.sin(2 * phase + 1)
        if kind == "broken_relation":
            values = np.column_stack([wave, 2 * wave, np.cos(phase)])
        else:
            values = wave[:, None]
        if kind == "spikes":
            anomalous = np.array([1200, 1650, 2100])
        else:
            anomalous = np.arange(1500, 1500 + 2 * _PERIOD)
        faults = {
            "spikes": wave[anomalous] + 2,
            "level_shift": wave[anomalous] + 1.5,
            "frequency_change": np.sin(3 * phase[anomalous]),
            "flatline": wave[anomalous[0]],
            "broken_relation": wave[anomalous + _PERIOD // 2],
        }
        values[anomalous, 0] = faults[kind]
        random = np.random.default_rng(_KINDS.index(kind))
        values = np.round(values + _NOISE * random.standard_normal(values.shape), 6)
        return Series(values, np.isin(np.arange(_LENGTH), anomalous), _TRAIN_LENGTH)


DEMO = Demo()
