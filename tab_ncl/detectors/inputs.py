"""From what users pass to a finite (T, D) array, and recognising the training part in it."""

from collections.abc import Iterator
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.limits import require_within_limits
from tab_ncl.signal.neighbours import closest_start

_ROUNDED = 1e-3  # of a channel's deviation: rows that differ by less are the same rows, cast or written as text
_LARGEST = 1e150  # squares must stay finite


def channel_names(data: Any) -> list[str] | None:
    return [str(name) for name in data.columns] if isinstance(data, pd.DataFrame) else None


def in_training_order(frame: pd.DataFrame, trained: list[str]) -> pd.DataFrame:
    """Return the frame with its columns in the order of the `trained` names. Any other difference is an error."""
    given = [str(name) for name in frame.columns]
    if given == trained:
        return frame
    if sorted(given) != sorted(trained) or len(set(given)) < len(given):
        raise TabNclError(
            f"The channels differ from the training ones: missing {[name for name in trained if name not in given]}, "
            f"unexpected {[name for name in given if name not in trained]}."
        )
    return frame.iloc[:, [given.index(name) for name in trained]]


def values_and_times(data: Any, channels: list[str] | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Return a user's data as floats in the order of `channels`, with NaN for gaps, and the rows' times.

    The times are seconds since 1970 by the local clock. They are None unless the data has a sorted `DatetimeIndex`.
    """
    if channels and isinstance(data, pd.Series) and set(map(str, data.index)) == set(channels):
        data = data.to_frame().T.infer_objects()  # one row of a frame
    if channels and isinstance(data, pd.DataFrame):
        data = in_training_order(data, channels)
    index = getattr(data, "index", None)
    if not isinstance(index, pd.DatetimeIndex) or not index.is_monotonic_increasing:
        return as_floats(data), None
    return as_floats(data), (index.tz_localize(None) - pd.Timestamp(0)).total_seconds().to_numpy()


def blanks_of(values: np.ndarray) -> np.ndarray | None:
    """Return the cells (T, D) that are gaps, or None if there are none."""
    blank = ~np.isfinite(values).reshape(len(values), -1)
    return blank if blank.any() else None


def as_floats(data: Any) -> np.ndarray:
    """Return the data as float64 of any shape, with NaN for what is missing or masked."""
    if isinstance(data, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(data)
        other = [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
        if other:
            raise TabNclError(f"The columns {other} are not numeric; leave them out.")
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        if np.ma.isMaskedArray(data):
            return data.astype(np.float64).filled(np.nan)
        return np.asarray(data, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TabNclError(f"The series must be numeric: {error}.") from error


def as_matrix(data: Any) -> np.ndarray:
    """Return the data as (T, D) float64 with its gaps filled.

    It may share memory with `data`, so it is never written to.
    """
    values = as_floats(data)
    if values.ndim not in (1, 2) or values.size == 0:
        raise TabNclError(f"The series must have shape (T,) or (T, D) and not be empty, but it has {values.shape}.")
    values = values.reshape(len(values), -1)
    require_within_limits(*values.shape)
    values = _fill_gaps(values)
    require_moderate(values)
    return values


def require_moderate(values: np.ndarray) -> None:
    """Raise an error if a finite value is so large that its square would overflow."""
    finite = np.isfinite(values)
    highest = values.max(initial=0, where=finite)
    lowest = values.min(initial=0, where=finite)
    if max(highest, -lowest) > _LARGEST:
        raise TabNclError(f"The series holds values beyond {_LARGEST:g}; rescale it or blank those cells.")


def _fill_gaps(values: np.ndarray) -> np.ndarray:
    finite = np.isfinite(values)
    if finite.all():
        return values
    empty = np.flatnonzero(~finite.any(0)).tolist()
    if empty:
        raise TabNclError(f"Channel {empty[0]} (counting from 0) holds no finite value.")
    warn(f"{(~finite).sum():,} missing or infinite values were filled with the value before them.", stacklevel=4)
    return pd.DataFrame(np.where(finite, values, np.nan)).ffill().bfill().to_numpy()


def offset_in(train: np.ndarray, values: np.ndarray, exactly: bool = False) -> int | None:
    """Return the row of `values` at which `train` starts, if either holds the other, as in TSB-AD. Otherwise None.

    The result is negative if `values` lie inside `train`. Unless `exactly`, the rows may differ by rounding.
    """
    train_is_inside = len(train) <= len(values)
    inner = train if train_is_inside else values
    outer = values if train_is_inside else train
    if not len(inner):
        return None
    slack = 0 if exactly else _ROUNDED * train.std(0) + np.finfo(np.float32).eps * np.abs(inner)
    for start in _likely_starts(inner, outer):
        found = outer[start : start + len(inner)]
        distance = np.maximum(found, inner) - np.minimum(found, inner)  # also right for unsigned fingerprints
        if (distance <= slack).all():
            return start if train_is_inside else -start
    return None


def _likely_starts(inner: np.ndarray, outer: np.ndarray) -> Iterator[int]:
    """Yield where `inner` may start in `outer`: the first row, and then the place of the least squared distance."""
    yield 0
    centre = inner.mean(0)
    unit = inner.std(0) + 1e-300

    def as_one_channel(rows: np.ndarray) -> np.ndarray:
        return np.clip((rows - centre) / unit, -10, 10).sum(1)  # clipped, so that a huge value does not swamp the rest

    yield closest_start(as_one_channel(inner), as_one_channel(outer))
