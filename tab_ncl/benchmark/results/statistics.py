"""Whether one detector beats another on the series that both scored."""

import numpy as np
import pandas as pd

LEVEL = 0.05
"""The p-value below which a difference counts."""
_RESAMPLES = 10_000
_TIE = 5e-5  # published figures have four decimals, so a smaller difference is no win


def paired(ours: pd.Series, theirs: pd.Series, by_dataset_first: bool) -> dict[str, float]:
    """A 95% bootstrap interval and a two-sided sign-flip test, both of the mean as the suite takes it."""
    tests = paired_columns(ours.to_frame(), theirs.to_frame(), by_dataset_first)
    return {name: figures.item() for name, figures in tests.items()}


def paired_columns(ours: pd.DataFrame, theirs: pd.DataFrame, by_dataset_first: bool) -> dict[str, np.ndarray]:
    """`paired` for each column of `ours` with the one in its place in `theirs`, all from the same draws."""
    strata = ours.index.get_level_values("dataset") if by_dataset_first else np.zeros(len(ours))
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    weights = 1 / sizes[stratum] / len(sizes)
    difference = ours.to_numpy().T - theirs.to_numpy().T
    shares, gain, without = weights * difference, difference @ weights, weights @ theirs.to_numpy()
    random = np.random.RandomState(0)  # the legacy generator's stream never changes, so neither do the tables
    drawn = np.hstack(
        [random.choice(np.flatnonzero(stratum == at), (_RESAMPLES, size)) for at, size in enumerate(sizes)]
    )
    counts = np.bincount((drawn + len(ours) * np.arange(_RESAMPLES)[:, None]).ravel(), minlength=drawn.size)
    low, high = np.percentile(shares @ counts.reshape(drawn.shape).T, [2.5, 97.5], axis=1)
    flipped = shares @ random.choice([-1.0, 1.0], drawn.shape).T
    return {
        "series": np.full(len(gain), len(ours)),
        "without": without,
        "with": without + gain,
        "gain": gain,
        "gain_percent": 100 * gain / np.where(without, without, np.nan),
        "wins": (difference > _TIE).sum(1),
        "losses": (difference < -_TIE).sum(1),
        "ci_low": np.where(len(ours) > 1, low, np.nan),
        "ci_high": np.where(len(ours) > 1, high, np.nan),
        "p_value": (1 + (np.abs(flipped) >= np.abs(gain)[:, None] - 1e-12).sum(1)) / (1 + _RESAMPLES),
    }


def mean_ranks(by_series: pd.DataFrame) -> tuple[pd.Series, float, str]:
    """Each detector's mean rank, best first; Nemenyi's critical difference at 5%; and Friedman's p, as text."""
    from scipy.stats import friedmanchisquare, studentized_range

    series, count = by_series.shape
    critical = studentized_range.ppf(0.95, count, np.inf) * np.sqrt(count * (count + 1) / (12 * series))
    with np.errstate(invalid="ignore", divide="ignore"):  # all ranks may tie
        p_value = friedmanchisquare(*by_series.T.to_numpy()).pvalue if count > 2 else np.nan
    friedman = "" if np.isnan(p_value) else "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"
    return by_series.rank(axis=1, ascending=False).mean().sort_values(), float(critical), friedman


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's correction for testing all of these together."""
    ascending = p_values.dropna().sort_values(kind="stable")
    return (ascending * np.arange(len(ascending), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)
