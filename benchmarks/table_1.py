"""The paper's Table 1, and the series on which readings are chosen to match it."""

from functools import cache

import numpy as np
import pandas as pd

from tab_ncl.benchmark.results.published import published_table
from tab_ncl.benchmark.suites.base import manifest

CLOSE = 0.04
"""A figure this near to the paper's counts as a match."""
_UCR_SERIES, _LONGEST_UCR = 60, 60_000


@cache
def paper() -> pd.DataFrame:
    """VUS-PR, with a row for each detector and a column for each dataset."""
    table = published_table("tab", pd.Series())
    assert table is not None
    return table.set_index("detector").drop(columns="source").rename(columns=lambda name: name.split()[-1])


def crossed_ucr() -> list[str]:
    """A quarter of UCR, spread evenly over its series that are not very long."""
    series = manifest("tab")
    names = sorted(series.loc[(series["dataset"] == "UCR") & (series["length"] <= _LONGEST_UCR), "file_name"])
    return [names[index] for index in np.linspace(0, len(names) - 1, _UCR_SERIES).astype(int)]
