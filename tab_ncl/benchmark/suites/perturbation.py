"""Making a series harder, to see how robust a detector is. The labels and the scored span stay as they are."""

import zlib
from dataclasses import asdict, dataclass

import numpy as np

from tab_ncl.benchmark.suites.base import Series
from tab_ncl.settings import flag_of, setting

_FAULT_ROWS, _FAULT_SIZES = 20, (3, 6)  # the longest fault; and how many training deviations it is off


@dataclass(frozen=True)
class Perturbation:
    contaminate: float = setting(0.0, "share of the training rows that get faults", low=0, high=0.5)
    train_share: float = setting(1.0, "share of the training part that is kept, at its end", low=0.001, high=1)
    noise: float = setting(0.0, "deviation of added noise, in training deviations", low=0, high=100)

    @property
    def changed(self) -> dict[str, float]:
        """By flag, which is how labels and rows tell these from a detector's own settings."""
        usual = asdict(Perturbation())
        return {flag_of(name): x for name, x in asdict(self).items() if x != usual[name]}

    def applied(self, series: Series, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return what to fit on, and the whole series.

        The series' name is the seed, so every detector meets the same.
        """
        values = series.values
        train = series.values[: series.train_length]
        if not self.changed:
            return train, values
        random = np.random.default_rng(zlib.crc32(name.encode()))
        unit = np.nanstd(train, 0)
        if self.noise:
            values = values + self.noise * unit * random.standard_normal(values.shape)
        train = values[: series.train_length][-max(round(self.train_share * len(train)), 1) :].copy()
        longest = int(np.clip(len(train) // 50, 1, _FAULT_ROWS))
        left = round(self.contaminate * len(train))
        for start in random.permutation(len(train) // longest) * longest if left else ():
            rows = train[start : start + min(longest, left)]
            kind = random.integers(3)
            size = random.uniform(*_FAULT_SIZES) * np.where(unit > 0, unit, 1)
            shapes = (
                random.choice([-1, 1]),
                random.standard_normal(rows.shape),
                np.linspace(0.5, 1, len(rows))[:, None],
            )
            rows += size * shapes[kind]  # a shift, a burst of noise or a ramp
            left = left - len(rows)
            if not left:
                break
        return train, values
