"""From what users pass to a finite (T, D) array, and recognising the training part in it."""

from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError

MAX_CHANNELS = 2_000
MAX_VALUES = 500_000_000
_LARGEST = 1e150  # squares must stay finite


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


def times_of(data: Any) -> np.ndarray | None:
    """A pandas object's times by the local clock, in seconds since 1970, if it has them and they run forwards."""
    index = getattr(data, "index", None)
    if not isinstance(index, pd.DatetimeIndex) or not index.is_monotonic_increasing:
        return None
    return (index.tz_localize(None) - pd.Timestamp(0)).total_seconds().to_numpy()


def blanks_of(values: np.ndarray) -> np.ndarray | None:
    """(T, D): the cells that are gaps. None if there are none."""
    blank = ~np.isfinite(values).reshape(len(values), -1)
    return blank if blank.any() else None


def as_floats(data: Any) -> np.ndarray:
    """float64 of any shape, with NaN for what is missing or masked."""
    if isinstance(data, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(data)
        if other := [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
            raise TabNclError(f"The columns {other} are not numeric; leave them out.")
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        if np.ma.isMaskedArray(data):
            return data.astype(np.float64).filled(np.nan)
        return np.asarray(data, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TabNclError(f"The series must be numeric: {error}.") from error


def as_matrix(data: Any) -> np.ndarray:
    """(T, D) float64 without gaps. It may share memory with `data`, so it is never written to."""
    values = as_floats(data)
    if values.ndim not in (1, 2) or values.size == 0:
        raise TabNclError(f"The series must have shape (T,) or (T, D) and not be empty, but it has {values.shape}.")
    values = values.reshape(len(values), -1)
    if values.shape[1] > MAX_CHANNELS or values.size > MAX_VALUES:
        raise TabNclError(
            f"A series of {len(values):,} rows and {values.shape[1]:,} channels is beyond the limits of "
            f"{MAX_CHANNELS:,} channels and {MAX_VALUES:,} values (time runs down the rows)."
        )
    values = _fill_gaps(values)
    require_moderate(values)
    return values


def require_moderate(values: np.ndarray) -> None:
    finite = np.isfinite(values)
    if max(values.max(initial=0, where=finite), -values.min(initial=0, where=finite)) > _LARGEST:
        raise TabNclError(f"The series holds values beyond {_LARGEST:g}; rescale it or blank those cells.")


def _fill_gaps(values: np.ndarray) -> np.ndarray:
    finite = np.isfinite(values)
    if finite.all():
        return values
    if empty := np.flatnonzero(~finite.any(0)).tolist():
        raise TabNclError(f"Channel {empty[0]} (counting from 0) holds no finite value.")
    warn(f"{(~finite).sum():,} missing or infinite values were filled with the value before them.", stacklevel=4)
    return pd.DataFrame(np.where(finite, values, np.nan)).ffill().bfill().to_numpy()


def fingerprint(values: np.ndarray) -> np.ndarray:
    """A number (T,) for each row of (T, D) float64 values. Integer sums are exact, whatever the array's layout."""
    return values.view(np.uint64).sum(1)


def offset_of(train: np.ndarray, x: np.ndarray) -> int | None:
    """Where one fingerprint starts in another, if either contains the other: TSB-AD scores the training part too."""
    inner, outer = sorted([train.tobytes(), x.tobytes()], key=len)
    found = outer.find(inner)
    return None if found < 0 else found // x.itemsize * (1 if len(train) <= len(x) else -1)
