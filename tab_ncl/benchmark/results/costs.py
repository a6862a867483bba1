"""What detectors cost."""

import pandas as pd

from tab_ncl.benchmark.results.ranking import averages_datasets, per_series, scored_rows, suite_mean


def costs(rows: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Each detector's mean figure and mean seconds, on the series that all share."""
    figures = per_series(rows, metric).dropna()
    seconds = scored_rows(rows).pivot_table("seconds", ["dataset", "series"], "detector", dropna=False)
    return pd.DataFrame(
        {metric: suite_mean(figures, averages_datasets(rows)), "seconds": seconds.reindex(figures.index).mean()}
    )
