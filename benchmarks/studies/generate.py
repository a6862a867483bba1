"""Seeded series with the kinds of anomaly that the Tuning lists hold few of, in TSB-AD's layout.

python -m benchmarks.studies.generate DIR
tsb-run --suite tsb-ad-u --data DIR --file-list DIR/U.csv --detector Ensemble    # or tsb-ad-m and M.csv
"""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

Labelled = tuple[np.ndarray, np.ndarray, int]
"""Values, labels, and the length of the training part."""


def spikes(random: Generator) -> Labelled:
    """A short seasonal series with a trend, and a few single spikes."""
    time = np.arange(1500)
    noise = random.uniform(0.05, 0.4) * random.standard_t(random.choice([5, 30]), len(time))
    x = noise + random.uniform(-3, 3) * time / len(time)
    for period in (12, 24, 168):
        x += random.uniform(0, 1) * np.sin(2 * np.pi * time / period + random.uniform(0, 6))
    rows = random.choice(np.arange(520, len(time)), random.integers(1, 8), replace=False)
    x[rows] += random.choice([-1, 1], len(rows)) * random.uniform(5, 10, len(rows)) * noise.std()
    return x, np.isin(time, rows), 500


def dense_spikes(random: Generator) -> Labelled:
    """A wandering series in which up to an eighth of the points are spikes, in training too."""
    x = lfilter([1], [1, -random.choice([0.5, 0.98, 0.999])], random.standard_normal(8000))
    labels = random.random(len(x)) < random.uniform(0.02, 0.12)
    x[labels] += random.choice([-1, 1], labels.sum()) * random.uniform(5, 25, labels.sum())
    return x, labels, 500


def _beats(random: Generator, length: int, period: float) -> np.ndarray:
    pace = 1 + random.uniform(0.1, 0.8) * gaussian_filter1d(random.standard_normal(length), period)
    phase = np.cumsum(pace) / period % 1
    x = np.zeros(length)
    for _ in range(4):
        distance = (phase - random.random() + 0.5) % 1 - 0.5
        x += random.normal() * np.exp(-((distance / random.uniform(0.015, 0.15)) ** 2))
    return x / x.std() * (1 + 2 * gaussian_filter1d(random.standard_normal(length), 3 * period))


def distorted(random: Generator, x: np.ndarray, start: int, length: int) -> np.ndarray:
    """`x` with one stretch changed in one of seven ways."""
    part = x[start : start + length]
    ramp = np.linspace(0, 1, length)
    changes = [
        part[::-1] + np.linspace(part[0] - part[-1], part[-1] - part[0], length),
        part + random.normal(0, 0.08 * x.std(), length),
        part + 0.6 * np.sin(np.pi * ramp) * (part.mean() - part),
        np.interp(ramp**2, ramp, part),
        gaussian_filter1d(part, length / 15),
        np.linspace(part[0], part[-1], length),
        part + 0.8 * x.std() * np.sin(np.pi * ramp) ** 2,
    ]
    return np.concatenate([x[:start], changes[random.integers(len(changes))], x[start + length :]])


def shape(random: Generator) -> Labelled:
    """Irregular beats, one of which is subtly wrong."""
    period = random.uniform(25, 280)
    x = _beats(random, 20_000, period) + random.normal(0, random.uniform(0.005, 0.06), 20_000)
    x += 5 * gaussian_filter1d(random.standard_normal(len(x)), 5 * period)
    start = random.integers(6000, 19_000)
    length = round(period * random.uniform(0.3, 1.5))
    return distorted(random, x, start, length), np.isin(np.arange(len(x)), np.arange(start, start + length)), 5000


def level(random: Generator) -> Labelled:
    """Changing activity, with one or two long stays at another level."""
    calm = np.exp(np.repeat(random.normal(0, 0.7, 40), 400))
    x = lfilter([1], [1, -0.9], random.standard_normal(len(calm)) * calm) + np.repeat(random.normal(0, 2, 16), 1000)
    labels = np.zeros(len(x), bool)
    shift = random.choice([-1, 1]) * random.uniform(3, 5) * x.std()
    for start in random.integers(2500, 14_500, random.integers(1, 3)):
        labels[start : start + random.integers(300, 1400)] = True
    return np.where(labels, shift + random.uniform(0.1, 1) * x, x), labels, 2000


def plant(random: Generator) -> Labelled:
    """Related sensors and 0/1 commands. A sensor goes wrong, or a command sticks or flips."""
    length = 5000
    sensors = random.integers(2, 12)
    period = random.uniform(30, 120)
    hidden = np.column_stack([_beats(random, length, period * factor) for factor in (1, 1.7)])
    readings = hidden @ random.normal(size=(2, sensors)) + random.normal(0, 0.1, (length, sensors))
    rare = random.random((length, random.integers(5, 25))) < random.choice([0.0003, 0.003, 0.03])
    valve = hidden[:, 0] > np.median(hidden[:, 0])
    start = random.integers(1800, 4500)
    span = round(period * random.uniform(1.5, 3))
    fault = random.integers(4)
    wrong = slice(start, start + span)
    if fault == 0:
        valve[wrong] = valve[start] if random.random() < 0.5 else ~valve[wrong]
    elif fault == 1:
        readings[wrong, 0] = np.roll(readings[:, 0], round(period / 2))[wrong]
    else:
        readings[:, 0] = distorted(random, readings[:, 0], start, span)
    return np.column_stack([readings, valve, rare]), np.isin(np.arange(length), np.arange(start, start + span)), 1500


KINDS: dict[str, list[tuple[Callable[[Generator], Labelled], int]]] = {
    "U": [(spikes, 12), (dense_spikes, 6), (shape, 21), (level, 8)],
    "M": [(plant, 16)],
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for track, kinds in KINDS.items():
        (folder / f"TSB-AD-{track}").mkdir(parents=True, exist_ok=True)
        names: list[str] = []
        for kind, count in kinds:
            for seed in range(count):
                values, labels, train = kind(np.random.default_rng(seed))
                dataset = "generated-" + kind.__name__.replace("_", "-")
                names.append(f"{900 + len(names)}_{dataset}_id_{seed}_Synthetic_tr_{train}_1st_{labels.argmax()}.csv")
                table = pd.DataFrame(values).round(5).assign(Label=labels.astype(int))
                table.to_csv(folder / f"TSB-AD-{track}" / names[-1], index=False)
        pd.DataFrame({"file_name": names}).to_csv(folder / f"{track}.csv", index=False)


if __name__ == "__main__":
    main()
