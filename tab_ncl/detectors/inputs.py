"""From what users pass to a finite (T, D) array, and from raw channels to standardised ones."""

from dataclasses import dataclass
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError

MAX_CHANNELS = 2_000
MAX_VALUES = 500_000_000
_LARGEST_MAGNITUDE = 1e150  # squares must stay finite
_FURTHEST = 1e12  # in training deviations; further would overflow float32 once squared


def channel_names(data: Any) -> list[str] | None:
    return [str(name) for name in data.columns] if isinstance(data, pd.DataFrame) else None


def in_training_order(frame: pd.DataFrame, trained: list[str]) -> pd.DataFrame:
    given = [str(name) for name in frame.columns]
    if given == trained:
        return frame
    if sorted(given) != sorted(trained) or len(set(given)) < len(given):
        raise TabNclError(
            f"The channels differ from the training ones: missing {[name for name in trained if name not in given]}, "
            f"unexpected {[name for name in given if name not in trained]}."
        )
    return frame.iloc[:, [given.index(name) for name in trained]]


def as_matrix(data: Any) -> np.ndarray:
    """(T, D) float64 without gaps. It may share memory with `data`, so it is never written to."""
    if isinstance(data, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(data)
        if other := [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
            raise TabNclError(f"The columns {other} are not numeric; leave them out.")
        data = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        values = np.asarray(data, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TabNclError(f"The series must be numeric: {error}.") from error
    if values.ndim not in (1, 2) or values.size == 0:
        raise TabNclError(f"The series must have shape (T,) or (T, D) and not be empty, but it has {values.shape}.")
    values = values.reshape(len(values), -1)
    if values.shape[1] > MAX_CHANNELS or values.size > MAX_VALUES:
        raise TabNclError(
            f"A series of {len(values):,} rows and {values.shape[1]:,} channels is beyond the limits of "
            f"{MAX_CHANNELS:,} channels and {MAX_VALUES:,} values (time runs down the rows)."
        )
    values = _fill_gaps(values)
    if max(values.max(), -values.min()) > _LARGEST_MAGNITUDE:
        raise TabNclError(f"The series holds values beyond {_LARGEST_MAGNITUDE:g}; rescale it or blank those cells.")
    return values


def _fill_gaps(values: np.ndarray) -> np.ndarray:
    finite = np.isfinite(values)
    if finite.all():
        return values
    if empty := np.flatnonzero(~finite.any(0)).tolist():
        raise TabNclError(f"Channel {empty[0]} (counting from 0) holds no finite value.")
    warn(f"{(~finite).sum():,} missing or infinite values were filled with the value before them.", stacklevel=4)
    return pd.DataFrame(np.where(finite, values, np.nan)).ffill().bfill().to_numpy()


@dataclass(frozen=True)
class Standardiser:
    """Each channel's mean and deviation over the training part."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, train: np.ndarray) -> "Standardiser":
        # Measuring from the first row makes a constant channel's deviation exactly zero, whatever its level.
        moments = np.array([(offsets.mean(), offsets.std()) for offsets in (x - x[0] for x in train.T)])
        return cls(train[0] + moments[:, 0], moments[:, 1].copy())

    def channel(self, values: np.ndarray, index: int, causal: bool = False) -> np.ndarray:
        """A channel that was constant in training is measured by its own departures: all of them, or the first."""
        centred = values[:, index] - self.mean[index]
        unit = self.deviation[index]
        if unit == 0 and centred.any():
            unit = abs(centred[np.flatnonzero(centred)[0]]) if causal else np.sqrt(np.mean(centred**2))
        return np.clip(centred / (unit or 1.0), -_FURTHEST, _FURTHEST)
