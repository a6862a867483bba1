"""What NCL adds: each `X+NCL` against `X` and the controls, series by series, with seeds averaged first."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tab_ncl.leaderboard.standings import averages_datasets, per_series

OVERALL = "all"
_RESAMPLES = 10_000
_LABEL = re.compile(r"(?P<backbone>.+?)\+NCL(?P<memory>-Memory)?(?P<settings>\[.*\])?")
_COLUMNS = ["detector", "against", "dataset", "series", "without", "with", "gain", "gain_percent", "wins", "losses"]


def pairs(detectors: list[str]) -> Iterator[tuple[str, str]]:
    """Each NCL detector with what it should beat. A rival with the same settings is preferred to the default one."""
    for detector in detectors:
        if parts := _LABEL.fullmatch(detector):
            backbone, settings = parts["backbone"], parts["settings"] or ""
            controls = [backbone + control for control in ("+NCL-Untrained", "+Halfway", "+Smooth")]
            shares_windows = not re.search(r"\b(checkpoint|context|horizon|target)=", settings)
            for rival in ["Memory", f"{backbone}+NCL"] if parts["memory"] else [backbone, *controls]:
                if rival + settings in detectors:
                    yield detector, rival + settings
                elif rival in detectors and (shares_windows or parts["memory"]):
                    yield detector, rival


def gains(results: pd.DataFrame) -> pd.DataFrame:
    by_series, by_dataset_first = per_series(results), averages_datasets(results)
    rows = []
    for detector, rival in pairs(list(by_series)):
        shared = by_series[[detector, rival]].dropna()
        scopes = [(OVERALL, shared), *(shared.groupby("dataset") if by_dataset_first else [])]
        rows += [
            {"detector": detector, "against": rival, "dataset": scope}
            | compare(part[detector], part[rival], by_dataset_first)
            for scope, part in scopes
            if len(part)
        ]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "ci_low", "ci_high", "p_value"])


def compare(ours: pd.Series, theirs: pd.Series, by_dataset_first: bool) -> dict[str, float]:
    """A 95% bootstrap interval and a two-sided sign-flip test, both of the mean as the suite takes it."""
    strata = ours.index.get_level_values("dataset") if by_dataset_first else np.zeros(len(ours))
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    weights = 1 / sizes[stratum] / len(sizes)
    difference = (ours - theirs).to_numpy()
    shares, gain, without = weights * difference, weights @ difference, weights @ theirs.to_numpy()
    random = np.random.RandomState(0)  # the legacy generator's stream never changes, so neither do the tables
    resampled = np.sum(
        [random.choice(shares[stratum == index], (_RESAMPLES, size)).sum(1) for index, size in enumerate(sizes)], 0
    )
    flipped = random.choice([-1.0, 1.0], (_RESAMPLES, len(shares))) @ shares
    low, high = np.percentile(resampled, [2.5, 97.5]) if len(shares) > 1 else (np.nan, np.nan)
    return {
        "series": len(shares),
        "without": without,
        "with": without + gain,
        "gain": gain,
        "gain_percent": 100 * gain / without if without else np.nan,
        "wins": int((difference > 0).sum()),
        "losses": int((difference < 0).sum()),
        "ci_low": low,
        "ci_high": high,
        "p_value": (1 + np.count_nonzero(np.abs(flipped) >= abs(gain) - 1e-12)) / (1 + _RESAMPLES),
    }
