"""A few seeded, generated series, so that the commands work with no data. They say nothing about real accuracy."""

from pathlib import Path

import numpy as np

from tab_ncl.benchmark.metrics.protocols import TSB_AD
from tab_ncl.benchmark.suites.base import Entry, Series, Suite
from tab_ncl.files import digest

_LENGTH, _TRAIN_LENGTH, _PERIOD = 2400, 800, 48
_KINDS = ("spikes", "level_shift", "frequency_change", "flatline", "broken_relation")


class Demo(Suite):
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
        random = np.random.default_rng(_KINDS.index(kind))
        phase = 2 * np.pi * np.arange(_LENGTH) / _PERIOD
        wave = np.sin(phase) + 0.4 * np.sin(2 * phase + 1)
        values = np.column_stack([wave, 2 * wave, np.cos(phase)]) if kind == "broken_relation" else wave[:, None]
        odd = np.array([1200, 1650, 2100]) if kind == "spikes" else np.arange(1500, 1500 + 2 * _PERIOD)
        values[odd, 0] = {
            "spikes": wave[odd] + 2,
            "level_shift": wave[odd] + 1.5,
            "frequency_change": np.sin(3 * phase[odd]),
            "flatline": wave[odd[0]],
            "broken_relation": wave[odd + _PERIOD // 2],
        }[kind]
        values = np.round(values + 0.08 * random.standard_normal(values.shape), 6)
        return Series(values, np.isin(np.arange(_LENGTH), odd), _TRAIN_LENGTH)


DEMO = Demo()
