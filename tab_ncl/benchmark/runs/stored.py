"""Going back from a run's rows to its series and stored scores, to evaluate them in another way."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from loky import get_reusable_executor

from tab_ncl.benchmark.metrics.metric import Metric
from tab_ncl.benchmark.results.key import Row
from tab_ncl.benchmark.results.location import remembered_data, score_folders
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.store import stored_scores
from tab_ncl.benchmark.runs.evaluation import evaluator_for
from tab_ncl.benchmark.runs.options import Options, build_options
from tab_ncl.benchmark.runs.worker import ENVIRONMENT
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.benchmark.suites.current import CurrentSeries
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.signal.events import runs
from tab_ncl.signal.smoothing import centred_mean

_TRAITS_OF_ROWS = {"length": "span_end", "training": "train_rows"}
ANOMALY_LENGTH = "anomaly-length"
_MIN_SERIES_PER_WORKER = 16  # fewer series than this are done sooner than another process starts


def data_of(results: Results, data: Any) -> Path | None:
    """Return where the series are: where the user says, or else where the run found them."""
    return Path(data).expanduser() if data else remembered_data(score_folders(results.folders))


def options_of(results: Results, data: Any, **flags: Any) -> Options:
    """Return options, with no detector, that open the suite as the rows' run did.

    Args:
        results: The rows.
        data: Where the series are, or None for where the run found them.
        **flags: Further options. They win over what the rows say.
    """
    location = data_of(results, data)
    if results.suite:
        where = {"suite": results.suite_name, "data": location}
    elif location:
        where = {"suite": str(location)}
    else:
        raise TabNclError(f"Give the folder of {results.suite_name} as --data.")
    ways_of_reading = json.loads(results.rows["suite_options"].iloc[0] or "{}")
    given = {name: value for name, value in flags.items() if value is not None}
    return build_options(where | ways_of_reading | given, needs_detectors=False)


def series_at_hand(results: Results, options: Options) -> dict[str, CurrentSeries]:
    """Return those of the rows' series that are on disk, by name."""
    suite = options.open_suite()
    names = list(results.rows["series"].unique())
    try:
        entries = suite.listed(options.data, names)
    except TabNclError:  # some have left the suite
        entries = [entry for entry in suite.entries(options.data) if entry.name in names]
    return {entry.name: CurrentSeries(suite, entry) for entry in entries if entry.present}


@dataclass(frozen=True)
class RowSeries:
    """The series that some result rows were computed on, checked to be unchanged since.

    Attributes:
        suite: The suite that the series belong to.
        options: Options that open the suite as the run did.
        entries: The series, by name.
        folders: The folders of the runs that hold the scores.
    """

    suite: Suite
    options: Options
    entries: dict[str, Entry]
    folders: list[Path]

    @classmethod
    def of(cls, results: Results, data: Any, **flags: Any) -> "RowSeries":
        """Find the rows' series, and refuse any that has changed.

        For a folder of the user's own, `data` is that folder.
        """
        options = options_of(results, data, **flags)
        current = series_at_hand(results, options)
        for row in results.rows.query("status != 'stale'").drop_duplicates("series").to_dict("records"):
            if row["series"] not in current or current[row["series"]].change_since(row):
                raise TabNclError(
                    f"{row['series']} is not as it was in the run; give the run's --data and --train-size."
                )
        suite = options.open_suite()
        entries = {name: series.entry for name, series in current.items()}
        return cls(suite, options, entries, score_folders(results.folders))

    def smoothed(self, rows: pd.DataFrame, widths: Sequence[int], metrics: Sequence[Metric]) -> Iterator[list[Row]]:
        """Evaluate stored scores after a centred moving mean of each width.

        Yield a list for each series. The list has a copy of each of the series' rows for each width, with new figures
        and the column `width`.
        """
        if min(widths) < 1:
            raise TabNclError(f"--smooth is a number of rows, 1 or more, not {min(widths)}.")
        current = rows[rows["status"] != "stale"]
        by_series = {name: part.to_dict("records") for name, part in current.groupby("series")}
        workers = min(self.options.workers, len(by_series) // _MIN_SERIES_PER_WORKER)
        map_series: Callable = map
        if workers > 1:
            map_series = get_reusable_executor(workers, env=ENVIRONMENT).map
        smooth = partial(_smoothed, self.suite, self.folders, widths, metrics)
        return map_series(smooth, [self.entries[name] for name in by_series], by_series.values())


def _smoothed(
    suite: Suite, folders: list[Path], widths: Sequence[int], metrics: Sequence[Metric], entry: Entry, rows: list[Row]
) -> list[Row]:
    """Return one series' rows at each width, as `RowSeries.smoothed` describes them. A failed row stays failed."""
    unfinished = [{**row, "width": width} for row in rows if row["status"] != "ok" for width in widths]
    finished = [row for row in rows if row["status"] == "ok"]
    if not finished:
        return [*unfinished]
    evaluator = evaluator_for(suite.load(entry), suite.protocol)
    smoothed: list[Row] = []
    for row in finished:
        stored = stored_scores(row, folders)
        if stored is None:
            raise TabNclError(f"The scores of {row['detector']} on {entry.name} are not stored; give a run's folder.")
        for width in widths:
            scores = centred_mean(stored.scores, width) if width > 1 else stored.scores
            smoothed.append({**row, **evaluator.figures(scores, metrics), "width": width})
    return [*smoothed, *unfinished]


def trait_names(results: Results) -> list[str]:
    """Return what `compare --by` can group these results' series by."""
    return [*_TRAITS_OF_ROWS, ANOMALY_LENGTH, *(results.suite.trait_names if results.suite else ())]


def trait_of(results: Results, trait: str, data: Any, **flags: Any) -> pd.Series:
    """Return the group of each series by one trait, such as its length, as an ordered category for each series' name.

    Lengths are grouped by their number of digits. `data` and `flags` are as in `options_of`.
    """
    known = trait_names(results)
    if trait not in known:
        raise TabNclError(f"The series of {results.suite_name} have no trait {trait!r}. {suggest(trait, known)}")
    if trait in _TRAITS_OF_ROWS:
        sizes = results.rows.groupby("series")[_TRAITS_OF_ROWS[trait]].first().astype(float)
    elif trait == ANOMALY_LENGTH:
        source = RowSeries.of(results, data, **flags)
        sizes = pd.Series({name: _anomaly_length(source.suite, entry) for name, entry in source.entries.items()})
    else:
        assert results.suite is not None
        return (f"{trait}: " + results.suite.traits(data_of(results, data))[trait]).astype("category")
    powers = np.log10(sizes.dropna()).astype(int).astype("category")
    return powers.cat.rename_categories(lambda power: f"{trait}: {10**power:,} to {10 ** (power + 1) - 1:,}")


def _anomaly_length(suite: Suite, entry: Entry) -> float:
    """Return the median length of the series' anomalies, in rows, or NaN if it has none."""
    starts, ends = runs(suite.load(entry).scored_labels)
    return float(np.median(ends - starts)) if len(starts) else np.nan
