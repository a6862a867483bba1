"""VUS-PR-untied under TSB-AD's protocol, with the training rows and without them.

python -m benchmarks.studies.ensemble runs RUN ...     of every detector in those runs, from its stored scores
python -m benchmarks.studies.ensemble terms RUN ...    of `Ensemble` on those runs' series, less each term in turn
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import tab_ncl
from tab_ncl.benchmark.metrics.metric import Evaluator
from tab_ncl.benchmark.metrics.protocols import TSB_AD, UNTIED, tsb_ad_buffer
from tab_ncl.benchmark.metrics.registry import find_metric
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.runs.stored import RowSeries
from tab_ncl.benchmark.suites.base import Series
from tab_ncl.files import result_path
from tab_ncl.methods.ensemble.parameters import TERMS


def without_each_term(series: Series) -> dict[str, np.ndarray]:
    detector = tab_ncl.create("Ensemble").fit(series.values[: series.train_length])
    scores, terms = detector.explain(series.values, by="term")
    return {"nothing": scores} | {name: scores - np.asarray(terms.get(name, 0)) for name in TERMS}


def figures(run: Path, data: Path | None, part: str) -> Iterator[dict[str, object]]:
    results = Results.read([run])
    rows = results.rows.query("status == 'ok' and seed == 0")
    source = RowSeries.of(results, data)
    for entry in source.entries.values():
        series = source.suite.load(entry)
        names = rows.loc[rows["series"] == entry.name, "detector"]
        stored = {name: np.load(result_path(run, "scores", name, 0, entry.name)) for name in names}
        scores = without_each_term(series) if part == "terms" else stored
        for judged, first in (("all rows", 0), ("after training", series.train_length)):
            labels = series.labels[first:]
            if 0 < labels.mean() < 1:
                evaluator = Evaluator(labels, tsb_ad_buffer(series.values))
                for name, own in scores.items():
                    figure = evaluator.figures(own[first:], [find_metric(UNTIED, TSB_AD)])[UNTIED]
                    yield {"run": run.name, "dataset": entry.dataset, "judged": judged, "name": name, "figure": figure}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("runs", "terms"))
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--data", type=Path, help="if the series have moved since the runs")
    arguments = parser.parse_args()
    table = pd.DataFrame(row for run in arguments.runs for row in figures(run, arguments.data, arguments.part))
    print(table.pivot_table("figure", "name", ["run", "judged"], ["mean", "count"]).round(3).to_string())
    later = table[table["judged"] == "after training"]
    print(later.pivot_table("figure", ["run", "dataset"], "name").round(3).to_string())


if __name__ == "__main__":
    main()
