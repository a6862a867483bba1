"""Which columns say what series a row belongs to."""

import re
from collections.abc import Callable
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.names import normalised_name
from tab_ncl.reading.cells import NumericText
from tab_ncl.reading.times import Clock

FEW_ROWS = 20
"""Fewer rows than this say too little about what a column is."""

_SERIES_NAME = re.compile(
    r"(.*_)?(id|sensor|host|device|metric|series|entity|instance|node|tag|station|meter|store|sku|item|site)(_name)?"
)
_VALUE_NAMES = ("_value", "value")
_STRAY_REPEATS = 0.01  # a smaller share of repeated timestamps is a logger's slips
_POOLED_REPEATS = 0.25  # a larger share means several series
_MANY_ROWS = 200  # in which a share between those two is no chance
_TURNS = 0.25  # series take turns if the name changes at more than this share of the rows


def series_columns(rest: pd.DataFrame, written: Callable[[], pd.DataFrame], clock: Clock) -> list[str]:
    """Return the columns that name each row's series, or none if the table is one series.

    They are the fewest that tell apart rows with the same time. Series with clocks of their own never share a time.
    Those are recognised by a column with a name such as `sensor`, whose values take turns.

    Args:
        rest: The columns that have no other role.
        written: Returns all columns as the text that they were.
        clock: The rows' times.
    """
    unlike_any_time = pd.Series(-0.5 - np.arange(len(rest)))
    times = pd.Series(clock.instants).fillna(unlike_any_time)
    repeats = times.duplicated().mean()
    named = [name for name in rest if _SERIES_NAME.fullmatch(normalised_name(name))]
    candidates = named
    if repeats >= _STRAY_REPEATS:
        candidates = [name for name in rest if name not in _VALUE_NAMES]
    elif not named:
        return []
    if rest.shape[1] < 2 and len(rest) < FEW_ROWS:
        return []

    keys = _as_names(written()[candidates])
    names = _fewest_that_tell_apart(_plausible(keys, rest, named, times), keys, times)
    if _tell_apart(names, keys, times):
        has_many_repeats = repeats >= _POOLED_REPEATS or (repeats >= _STRAY_REPEATS and len(rest) > _MANY_ROWS)
        if has_many_repeats or _take_turns(keys[names], clock):
            names = [name for name in rest if name in names]
            if _STRAY_REPEATS <= repeats < _POOLED_REPEATS and not set(names) & set(named):
                raise TabNclError(
                    f"{repeats:.0%} of the rows repeat a timestamp, and {', '.join(names)} tells them apart. If that "
                    f"names series, give --id-column {','.join(names)}. If the rows are one series, give --id-column "
                    "none."
                )
            warn(f"The file holds one series for each {', '.join(names)}; --id-column chooses otherwise.", stacklevel=3)
            return names
    if repeats >= _POOLED_REPEATS and len(rest) >= FEW_ROWS and not clock.only_times_of_day:
        raise TabNclError(
            f"{repeats:.0%} of the rows repeat a timestamp, and no column tells them apart. Name the columns that do "
            "with --id-column, or give --id-column none if the rows are one series."
        )
    return []


def _as_names(columns: pd.DataFrame) -> pd.DataFrame:
    """Return the cells as text without spaces around it. Columns of binary data are left out."""
    columns = columns[[name for name in columns if pd.api.types.infer_dtype(columns[name]) != "bytes"]]
    text = columns.astype("string").fillna("").astype(str)
    return text.apply(lambda column: column.str.strip())


def _plausible(keys: pd.DataFrame, rest: pd.DataFrame, named: list[str], times: pd.Series) -> list[str]:
    """Return the columns of `keys` that have a plausible number of values to name series, the least likely first."""
    distinct = keys.nunique()
    most_at_one_time = times.value_counts().max()
    likelihoods = {}
    for name in keys:
        holds_words = name in named or (rest[name].dtype.kind == "O" and not NumericText.of(rest[name]))
        # A column of numbers names series only if it has about as many values as there are rows of one time.
        most = len(rest) / 2 if holds_words else 2 * most_at_one_time
        if 1 < distinct[name] <= most:
            likelihoods[name] = (holds_words, name in named, -distinct[name])
    return sorted(likelihoods, key=likelihoods.__getitem__)


def _fewest_that_tell_apart(names: list[str], keys: pd.DataFrame, times: pd.Series) -> list[str]:
    """Drop each of the columns in turn, if the remaining ones still tell the rows apart."""
    for name in list(names):
        fewer = [other for other in names if other != name]
        if _tell_apart(fewer, keys, times):
            names = fewer
    return names


def _tell_apart(names: list[str], keys: pd.DataFrame, times: pd.Series) -> bool:
    """Whether hardly any two rows have both the same time and the same values in those columns."""
    if not names:
        return False
    return pd.concat([keys[names], times], axis=1).duplicated().mean() < _STRAY_REPEATS


def _take_turns(ids: pd.DataFrame, clock: Clock) -> bool:
    """Whether the series' rows interleave in time, and each series has more than a few."""
    in_order = ids.iloc[np.argsort(clock.instants, kind="stable")]
    changes = (in_order != in_order.shift()).any(axis=1)
    return changes.mean() > _TURNS and len(ids) >= FEW_ROWS * len(ids.drop_duplicates())
