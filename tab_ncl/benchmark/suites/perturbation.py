"""Making a series harder, to see how robust a detector is. The labels and the scored span stay as they are."""

import zlib
from dataclasses import asdict, dataclass

import numpy as np

from tab_ncl.benchmark.suites.base import Series
from tab_ncl.settings import flag_of, setting

_MAX_FAULT_ROWS = 20
_MIN_FAULTS_THAT_FIT = 50  # a short training part gets shorter faults, so that they are spread over it
_FAULT_SIZES = (3, 6)  # the range of a fault's size, in deviations of the training rows


@dataclass(frozen=True)
class Perturbation:
    """How each series is made harder before a detector sees it. The defaults change nothing."""

    contaminate: float = setting(0.0, "share of the training rows that get faults", low=0, high=0.5)
    train_share: float = setting(1.0, "share of the training part that is kept, at its end", low=0.001, high=1)
    noise: float = setting(0.0, "deviation of added noise, in training deviations", low=0, high=100)

    @property
    def changed(self) -> dict[str, float]:
        """The values that differ from the defaults, under their flags, which tells them from a detector's settings."""
        usual = asdict(Perturbation())
        return {flag_of(name): x for name, x in asdict(self).items() if x != usual[name]}

    def applied(self, series: Series, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the perturbed rows to fit on, and the whole perturbed series.

        The series' `name` seeds the random numbers, so that every detector meets the same noise and faults.
        """
        values = series.values
        train = values[: series.train_length]
        if not self.changed:
            return train, values
        random = np.random.default_rng(zlib.crc32(name.encode()))
        deviation = np.nanstd(train, axis=0)
        if self.noise:
            values = values + self.noise * deviation * random.standard_normal(values.shape)
        kept_rows = max(round(self.train_share * series.train_length), 1)
        train = values[series.train_length - kept_rows : series.train_length].copy()
        _add_faults(train, round(self.contaminate * len(train)), deviation, random)
        return train, values


def _add_faults(train: np.ndarray, count: int, deviation: np.ndarray, random: np.random.Generator) -> None:
    """Add faults to `count` rows of `train` (T, D), in place. `deviation` (D,) is each channel's unit of size."""
    fault_rows = int(np.clip(len(train) // _MIN_FAULTS_THAT_FIT, 1, _MAX_FAULT_ROWS))
    unit = np.where(deviation > 0, deviation, 1)
    starts = random.permutation(len(train) // fault_rows) * fault_rows
    left = count
    for start in starts:
        if left == 0:
            return
        rows = train[start : start + min(fault_rows, left)]
        kind = random.integers(3)
        size = random.uniform(*_FAULT_SIZES) * unit
        shift = random.choice([-1, 1])
        burst_of_noise = random.standard_normal(rows.shape)
        ramp = np.linspace(0.5, 1, len(rows))[:, None]
        rows += size * (shift, burst_of_noise, ramp)[kind]
        left -= len(rows)
