"""Whether one detector beats another on the series that both scored."""

import numpy as np
import pandas as pd

_RESAMPLES = 10_000


def paired(ours: pd.Series, theirs: pd.Series, by_dataset_first: bool) -> dict[str, float]:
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


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's correction for testing all of these together."""
    ascending = p_values.dropna().sort_values(kind="stable")
    return (ascending * np.arange(len(ascending), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)
