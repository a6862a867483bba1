"""Going back from a run's rows to its series and stored scores, to evaluate them in another way."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from loky import get_reusable_executor

from tab_ncl.benchmark.metrics.protocols import UNTIED, all_metrics, untied_vus_pr
from tab_ncl.benchmark.runs.options import Options, build_options
from tab_ncl.benchmark.runs.worker import ENVIRONMENT
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.benchmark.suites.registry import SUITES, find_suite
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.files import read_array, result_path
from tab_ncl.signal.events import runs
from tab_ncl.signal.smoothing import centred_mean

_OF_ROWS = {"length": "span_end", "training": "train_rows"}
ANOMALY_LENGTH = "anomaly-length"
_SERIES_A_WORKER = 16  # fewer are done before another process has started


@dataclass(frozen=True)
class Source:
    """The series that some rows were computed on."""

    suite: Suite
    options: Options
    entries: dict[str, Entry]

    @classmethod
    def of(cls, rows: pd.DataFrame, data: Any, **flags: Any) -> "Source":
        """For a folder of the user's own, `data` is that folder."""
        if (name := rows["suite"].iloc[0]) not in SUITES and data is None:
            raise TabNclError(f"Give the folder of {name} as --data.")
        where = {"suite": name, "data": data} if name in SUITES else {"suite": str(data)}
        options = build_options({"detectors": "none", **where, **flags})
        suite = find_suite(options.suite, options.train_size, options.reading, options.out)
        digests = dict(zip(rows["series"], rows["data_digest"], strict=True))
        entries = {entry.name: entry for entry in suite.listed(options.data, list(digests))}
        for entry in entries.values():
            if not entry.present or suite.digest(entry) != digests[entry.name]:
                raise TabNclError(f"{entry.name} is not as it was in the run; give the run's --data and --train-size.")
        return cls(suite, options, entries)

    def smoothed(
        self, rows: pd.DataFrame, folders: Sequence[Path], widths: Sequence[int], every_metric: bool = True
    ) -> Iterator[list[dict[str, Any]]]:
        """For each series: its rows at each `width`, with the metrics of their scores after that moving mean."""
        if min(widths) < 1:
            raise TabNclError(f"--smooth is a number of rows, 1 or more, not {min(widths)}.")
        parts = {name: part.to_dict("records") for name, part in rows[rows["status"] == "ok"].groupby("series")}
        workers = min(self.options.jobs, len(parts) // _SERIES_A_WORKER)
        each: Callable = get_reusable_executor(workers, env=ENVIRONMENT).map if workers > 1 else map
        return each(
            partial(_smoothed, self.suite, folders, widths, every_metric), map(self.entries.get, parts), parts.values()
        )


def _smoothed(
    suite: Suite, folders: Sequence[Path], widths: Sequence[int], every_metric: bool, entry: Entry, rows: list[dict]
) -> list[dict[str, Any]]:
    evaluator, found = suite.evaluator(series := suite.load(entry)), []
    of_labels = {ANOMALY_LENGTH: _anomaly_length(series.scored_labels)}
    for row in rows:
        paths = (result_path(folder, "scores", row["detector"], row["seed"], entry.name) for folder in folders)
        scores = next((read_array(path) for path in paths if path.exists()), None)
        if scores is None or len(scores) != len(series.scored_labels):
            raise TabNclError(f"The scores of {row['detector']} on {entry.name} are not stored; give a run's folder.")
        for width in widths:
            smooth = centred_mean(scores, width) if width > 1 else scores
            metrics = all_metrics(evaluator, smooth) if every_metric else {UNTIED: untied_vus_pr(evaluator, smooth)}
            found.append(row | metrics | of_labels | {"width": width})
    return found


def _anomaly_length(labels: np.ndarray) -> float:
    starts, ends = runs(labels)
    return float(np.median(ends - starts)) if len(starts) else np.nan


def trait_names(suite: str) -> list[str]:
    return [*_OF_ROWS, ANOMALY_LENGTH, *(SUITES[suite].trait_names if suite in SUITES else ())]


def trait_of(rows: pd.DataFrame, trait: str, data: Any, **flags: Any) -> pd.Series:
    """By series, the name of its group. Lengths are grouped by their number of digits."""
    if trait not in (known := trait_names(suite := rows["suite"].iloc[0])):
        raise TabNclError(f"The series of {suite} have no trait {trait!r}. {suggest(trait, known)}")
    if trait not in (*_OF_ROWS, ANOMALY_LENGTH):
        return f"{trait}: " + SUITES[suite].traits(data and Path(data))[trait]
    if (column := _OF_ROWS.get(trait, trait)) in rows:
        sizes = rows.groupby("series")[column].first().astype(float)
    else:
        source = Source.of(rows, data, **flags)
        sizes = pd.Series(
            {name: _anomaly_length(source.suite.load(x).scored_labels) for name, x in source.entries.items()}
        )
    digits = np.log10(sizes.dropna()).astype(int)
    return digits.map(lambda n: f"{trait}: {10**n:,} to {10 ** (n + 1) - 1:,}")
