"""Whether one detector beats another.

Series of one dataset are alike, so there are two questions, and each has a sign-flip test. Flipping the sign of single
series asks whether the lead is real on these series. Flipping whole datasets asks whether it would hold on new ones.
Each interval holds exactly the differences that its test does not reject, so the two always agree.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.metric import Metric

LEVEL = 0.05
"""The p-value below which a difference counts."""
FEWEST_UNITS = 6
"""With fewer series or datasets, no pattern of signs is rare enough to reach that level."""
DRAWS = 10_000  # random patterns of signs, where there are too many to try all
MOST_ENUMERATED = 13  # units, whose 8,192 patterns of signs are all tried
TIE = 5e-5  # published figures have four decimals, so a smaller difference is no win
ROUNDING = 1e-12  # a mean that is this near to 0 is 0
BETTER = "better"
WORSE = "worse"
IS_LEVEL = "level"
NOT_SHOWN = "not shown"
SERIES_TEST = ["ci_low", "ci_high", "p"]
DATASETS_TEST = ["ci_low_datasets", "ci_high_datasets", "p_datasets"]


class Test(NamedTuple):
    """A 95% interval and a two-sided p-value. With too few units, the interval is NaN."""

    low: float
    high: float
    p: float


def paired(ours: pd.Series, theirs: pd.Series, averages_datasets: bool, sign: int = 1) -> dict[str, float]:
    """Compare two detectors' figures on the same series.

    Args:
        ours: Figures with an index that has the level `dataset`.
        theirs: The other detector's, with the same index.
        averages_datasets: Whether a mean is that of the datasets' means.
        sign: -1 if lower figures are better. A positive `gain` always means that `ours` is the better.

    Returns:
        The two means (`with` and `without`), the `gain`, the `wins` and `losses`, and the interval and p-value of
        each test. Those of the test over datasets are NaN if there are too few `datasets`.
    """
    _, dataset, sizes = np.unique(ours.index.get_level_values("dataset"), return_inverse=True, return_counts=True)
    if averages_datasets:
        weights = 1 / sizes[dataset] / len(sizes)
    else:
        weights = np.full(len(ours), 1 / len(ours))
    differences = sign * (ours.to_numpy(float) - theirs.to_numpy(float))
    gain = float(weights @ differences)
    without = float(weights @ theirs.to_numpy(float))
    on_datasets = Test(np.nan, np.nan, np.nan)
    if len(sizes) >= FEWEST_UNITS:
        dataset_weights = np.bincount(dataset, weights)
        on_datasets = sign_flip_test(np.bincount(dataset, weights * differences) / dataset_weights, dataset_weights)
    return {
        "series": len(ours),
        "without": without,
        "with": without + sign * gain,
        "gain": gain,
        "gain_percent": 100 * gain / abs(without) if without else np.nan,
        "wins": int((differences > TIE).sum()),
        "losses": int((differences < -TIE).sum()),
        **dict(zip(SERIES_TEST, sign_flip_test(differences, weights), strict=True)),
        "datasets": len(sizes),
        **dict(zip(DATASETS_TEST, on_datasets, strict=True)),
    }


def sign_flip_test(differences: np.ndarray, weights: np.ndarray) -> Test:
    """Test whether the weighted mean of the differences is 0, and find all the means that would not be rejected.

    A pattern of signs parts the units into two groups. It is as extreme as the data under a supposed mean exactly if
    that mean lies between the two groups' own means. So each pattern gives a range, and the p-value of any supposed
    mean is the share of the ranges that hold it.
    """
    flipped = _sign_patterns(len(differences))
    group_weight, group_sum = (flipped @ np.column_stack([weights, weights * differences])).T
    count = flipped.sum(1)
    is_split = (count > 0) & (count < len(differences))
    with np.errstate(divide="ignore", invalid="ignore"):
        first = group_sum / group_weight
        second = (weights @ differences - group_sum) / (weights.sum() - group_weight)
    lows = np.where(is_split, np.minimum(first, second), -np.inf)
    highs = np.where(is_split, np.maximum(first, second), np.inf)
    p = float(np.mean((lows <= ROUNDING) & (highs >= -ROUNDING)))
    if len(differences) < FEWEST_UNITS:
        return Test(np.nan, np.nan, p)
    place = math.ceil(LEVEL * len(flipped)) - 1
    return Test(float(np.partition(lows, place)[place]), float(-np.partition(-highs, place)[place]), p)


@lru_cache(maxsize=32)
def _sign_patterns(units: int) -> np.ndarray:
    """Return (patterns, units) of 0 and 1: all patterns, or the data's own and then fixed random ones.

    The random bits come from a hash of their position, so that the report's script gets the very same.
    """
    if units <= MOST_ENUMERATED:
        numbers = np.arange(2**units)[:, None]
        return ((numbers >> np.arange(units)) & 1).astype(np.uint8)  # the binary digits of each number
    bits = np.arange(DRAWS * units, dtype=np.uint32) * np.uint32(0x9E3779B1)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):  # the finaliser of MurmurHash3
        bits ^= bits >> np.uint32(shift)
        bits *= np.uint32(factor)
    return np.vstack([np.zeros(units, np.uint8), (bits >> np.uint32(31)).astype(np.uint8).reshape(DRAWS, units)])


def claim(gain: float, test: Test, metric: Metric) -> str:
    """Return what may be said of a `gain`: `BETTER`, `WORSE`, `IS_LEVEL` or `NOT_SHOWN`.

    Two detectors are level only if the interval excludes every difference that matters.
    """
    if test.p < LEVEL:
        return BETTER if gain > 0 else WORSE
    if metric.negligible is not None and max(-test.low, test.high) <= metric.negligible:
        return IS_LEVEL
    return NOT_SHOWN


def tests_of(line: "dict[str, float] | pd.Series") -> tuple[Test, Test]:
    """Return the tests over series and over datasets, from what `paired` gave."""
    return Test(*(line[name] for name in SERIES_TEST)), Test(*(line[name] for name in DATASETS_TEST))


def in_words(line: "dict[str, float] | pd.Series", metric: Metric) -> str:
    """Return what `paired` gave as a clause, with both tests."""
    on_series, on_datasets = tests_of(line)
    series = int(line["series"])
    datasets = int(line["datasets"])
    first = f"too few series ({series}) to tell"
    if series >= FEWEST_UNITS:
        first = f"on these {series} series, {_test_in_words(line['gain'], on_series, metric)}"
    second = f"too few datasets ({datasets}) to tell for new ones"
    if datasets >= FEWEST_UNITS:
        second = f"on new datasets, {_test_in_words(line['gain'], on_datasets, metric)}"
    return f"{line['gain']:+.3f}; {first}; {second}"


def _test_in_words(gain: float, test: Test, metric: Metric) -> str:
    p_value = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.2g}"
    return f"{claim(gain, test, metric)} (95% from {test.low:+.3f} to {test.high:+.3f}, {p_value})"


def mean_ranks(by_series: pd.DataFrame, sign: int = 1) -> tuple[pd.Series, float, str]:
    """Return each detector's mean rank, best first; Nemenyi's critical difference at 5%; and Friedman's p, as text."""
    from scipy.stats import friedmanchisquare, studentized_range

    series, count = by_series.shape
    critical = studentized_range.ppf(1 - LEVEL, count, np.inf) * np.sqrt(count * (count + 1) / (12 * series))
    with np.errstate(invalid="ignore", divide="ignore"):  # all ranks may tie
        p_value = friedmanchisquare(*by_series.T.to_numpy()).pvalue if count > 2 else np.nan
    friedman = ""
    if not np.isnan(p_value):
        friedman = "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"
    return (sign * by_series).rank(axis=1, ascending=False).mean().sort_values(), float(critical), friedman


def holm(p_values: pd.Series) -> pd.Series:
    """Return Holm's correction for testing all of these together."""
    ascending = p_values.dropna().sort_values(kind="stable")
    return (ascending * np.arange(len(ascending), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)
