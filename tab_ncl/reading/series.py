"""Which columns say what series a row belongs to."""

import re
from collections.abc import Callable
from warnings import warn

import numpy as np
import pandas as pd

from tab_ncl.errors import TabNclError
from tab_ncl.names import normalised_name
from tab_ncl.reading.cells import Digits
from tab_ncl.reading.times import Clock

_SERIES_NAME = re.compile(
    r"(.*_)?(id|sensor|host|device|metric|series|entity|instance|node|tag|station|meter|store|sku|item|site)(_name)?"
)
FEW_ROWS = 20
_STRAY_REPEATS, _POOLED_REPEATS = 0.01, 0.25  # shares of repeated times: of a logger's slips, and of several series


def series_columns(rest: pd.DataFrame, written: Callable[[], pd.DataFrame], clock: Clock) -> list[str]:
    """Return the fewest columns that tell apart rows of one time, or a column named as a series is whose values take
    turns.
    """
    times = pd.Series(clock.instants).fillna(pd.Series(-0.5 - np.arange(len(rest))))
    repeats = times.duplicated().mean()
    named = [name for name in rest if _SERIES_NAME.fullmatch(normalised_name(name))]
    if (repeats < _STRAY_REPEATS and not named) or (rest.shape[1] < 2 and len(rest) < FEW_ROWS):
        return []
    keys = written()[
        [name for name in rest if name not in ("_value", "value") and (repeats >= _STRAY_REPEATS or name in named)]
    ]
    keys = (
        keys[[name for name in keys if pd.api.types.infer_dtype(keys[name]) != "bytes"]]
        .astype("string")
        .fillna("")
        .astype(str)
        .apply(lambda column: column.str.strip())
    )
    kinds = keys.nunique()
    words = [name for name in keys if name in named or (rest[name].dtype.kind == "O" and not Digits.of(rest[name]))]
    # A column of numbers names series only if it has about as many values as there are rows of one time.
    most = {name: len(rest) / 2 if name in words else 2 * times.value_counts().max() for name in keys}
    names = sorted(
        (name for name in keys if 1 < kinds[name] <= most[name]), key=lambda x: (x in words, x in named, -kinds[x])
    )

    def tell_apart(chosen: list[str]) -> bool:
        return bool(chosen) and keys[chosen].assign(**{"": times}).duplicated().mean() < _STRAY_REPEATS

    for name in list(names):
        fewer = [other for other in names if other != name]
        names = fewer if tell_apart(fewer) else names
    in_order = keys[names].iloc[np.argsort(clock.instants, kind="stable")]
    take_turns = (in_order != in_order.shift()).any(axis=1).mean() > 0.25
    own_clocks = take_turns and len(keys) >= FEW_ROWS * len(in_order.drop_duplicates())
    if tell_apart(names) and (
        repeats >= _POOLED_REPEATS or own_clocks or (repeats >= _STRAY_REPEATS and len(rest) > 10 * FEW_ROWS)
    ):
        names = [name for name in rest if name in names]
        if _STRAY_REPEATS <= repeats < _POOLED_REPEATS and not set(names) & set(named):
            raise TabNclError(
                f"{repeats:.0%} of the rows repeat a timestamp, and {', '.join(names)} tells them apart. If that names "
                f"series, give --id-column {','.join(names)}. If the rows are one series, give --id-column none."
            )
        warn(f"The file holds one series for each {', '.join(names)}; --id-column chooses otherwise.", stacklevel=3)
        return names
    if repeats >= _POOLED_REPEATS and len(rest) >= FEW_ROWS and not clock.only_times_of_day:
        raise TabNclError(
            f"{repeats:.0%} of the rows repeat a timestamp, and no column tells them apart. Name the columns that do "
            "with --id-column, or give --id-column none if the rows are one series."
        )
    return []
