"""The paper's Table 1, and the series on which readings are chosen to match it."""

from functools import cache

import numpy as np
import pandas as pd

from tab_ncl.benchmark.suites.base import manifest
from tab_ncl.benchmark.suites.registry import find_suite

CLOSE = 0.04
"""A figure this near to the paper's counts as a match."""
_UCR_SERIES = 60
_LONGEST_UCR = 60_000


@cache
def paper() -> pd.DataFrame:
    """VUS-PR, with a row for each detector and a column for each dataset."""
    published = find_suite("tab").published
    assert published is not None
    assert published.by_dataset is not None
    return published.by_dataset.T


def crossed_ucr() -> list[str]:
    """A quarter of UCR, spread evenly over its series that are not very long."""
    series = manifest("tab")
    names = sorted(series.loc[(series["dataset"] == "UCR") & (series["length"] <= _LONGEST_UCR), "file_name"])
    return [names[index] for index in np.linspace(0, len(names) - 1, _UCR_SERIES).astype(int)]
