"""Every head-to-head table that the page can show, computed as `tab-ncl compare` computes it."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from tab_ncl.benchmark.results.gains import OVERALL
from tab_ncl.benchmark.results.statistics import holm, paired_columns

_FIGURES = ("series", "with", "without", "gain", "ci_low", "ci_high", "wins", "losses", "p_value")
_PAIRS_AT_ONCE = 1000  # whose draws take 80 MB
UNIT = 10_000
"""Figures are stored as whole numbers of this many to the one, since the page shows four decimals."""


def head_to_head(figures: pd.DataFrame, own_count: int, by_dataset_first: bool) -> dict[str, list[list[Any]]]:
    """By `"first second"`, as positions among the columns: a row for all series, and then one for each dataset."""
    known, alike = figures.notna().to_numpy(), defaultdict(list)
    for first in range(own_count):
        for second in range(first + 1, figures.shape[1]):
            alike[(known[:, first] & known[:, second]).tobytes()].append((first, second))
    tables: dict[str, list[list[Any]]] = {}
    for series, pairs in alike.items():  # pairs that share the same series share their draws too
        if len(shared := figures[np.frombuffer(series, bool)]):
            for start in range(0, len(pairs), _PAIRS_AT_ONCE):
                tables |= _tables(shared, pairs[start : start + _PAIRS_AT_ONCE], by_dataset_first)
    return tables


def _tables(shared: pd.DataFrame, pairs: list[tuple[int, int]], by_dataset_first: bool) -> dict[str, list[list[Any]]]:
    firsts, seconds = np.transpose(pairs)
    scopes = [(OVERALL, shared), *shared.groupby("dataset")]
    tests = [paired_columns(part.iloc[:, firsts], part.iloc[:, seconds], by_dataset_first) for _, part in scopes]
    tables = {}
    by_pair = np.transpose([[test[name] for name in _FIGURES] for test in tests], (2, 0, 1))
    for (first, second), rows in zip(pairs, by_pair, strict=True):
        corrected = [np.nan, *holm(pd.Series(rows[1:, -1]))]
        tables[f"{first} {second}"] = [
            [
                scope,
                *(None if np.isnan(figure) else round(round(figure, 4) * UNIT) for figure in [*row.tolist(), p_value]),
            ]
            for (scope, _), row, p_value in zip(scopes, rows, corrected, strict=True)
        ]
    return tables
