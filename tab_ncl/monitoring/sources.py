"""From whatever `detect` is given to a table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.detectors.inputs import as_floats
from tab_ncl.reading.delimited import RawTable
from tab_ncl.reading.formats import read_cells
from tab_ncl.reading.options import NO_COLUMN, Dialect, ReadOptions
from tab_ncl.reading.roles import as_table
from tab_ncl.reading.table import Table


def read_table(data: Any, options: ReadOptions, known: Dialect | None) -> Table:
    """Read a file, a frame, an array or some parsed lines, from a source that was read in the `known` way before."""
    if isinstance(data, RawTable):
        return as_table(data, options, known)
    if isinstance(data, Path):
        return as_table(read_cells(data, options, known.delimiter if known else None), options, known)
    if isinstance(data, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(data).rename(columns=str)
        if isinstance(frame.index, pd.PeriodIndex):
            frame = frame.to_timestamp()
        frame = frame.reset_index(drop=not isinstance(frame.index, pd.DatetimeIndex), allow_duplicates=True)
        return as_table(RawTable(frame), options, known)
    # Every column of an array is a channel, whatever it looks like.
    values = np.atleast_1d(as_floats(data))
    frame = pd.DataFrame(values.reshape(len(values), -1) if values.size else [])
    names = tuple(f"column {number + 1}" for number in frame)
    options = replace(options, time_column=NO_COLUMN, label_column=NO_COLUMN, channels=names)
    return as_table(RawTable(frame.set_axis([""] * frame.shape[1], axis=1), has_header=False), options, None)
