"""Write the README's tables of results from the committed rows, or with --check fail if they differ from them.

python -m benchmarks.readme_table [--check]
"""

import sys

import pandas as pd

from benchmarks.pages import ROOT, figure, markdown, update
from benchmarks.studies.table_1 import paper
from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.results.ranking import dataset_means
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.suites.base import manifest

OURS = {
    "Ensemble": "ours, no model",
    "Memory": "ours, no model",
    "Var-100": "a moving variance",
}
THEIRS = ("SHADE", "DualRefKNN", "ChakraTSAD", "CHARM_kNN", "TimeRCD_MAFT", "StreamVAE")
ON_TAB = ("Ensemble", "Memory", "Var-100", "Chronos+NCL", "Chronos")
DATASETS = ("NAB", "MSL", "SMAP", "UCR", "IOPS", "NYC")


def board(name: str) -> Results:
    return Results.read([ROOT / "leaderboards" / name])


def our_cells(boards: list[Results]) -> dict[str, str]:
    """Return each of our detectors' mean over all series of the boards, with the untied one where it differs."""
    official, untied = (
        pd.concat([each.figures(metric)[list(OURS)] for each in boards]).mean(skipna=False).map(figure)
        for metric in ("VUS-PR", UNTIED)
    )
    return official.where(official == untied, official + " (" + untied + ")").to_dict()


def tsb_ad() -> str:
    headings = ["Detector", "Status"]
    statuses = dict(OURS)
    columns = []
    for suite in ("tsb-ad-u", "tsb-ad-m"):
        results = board(suite)
        published = results.suite.published if results.suite else None
        assert published is not None
        assert published.by_series is not None
        headings.append(f"{suite.upper()}, {len(results.series)} of {len(published.by_series)}")
        theirs = published.by_series.loc[results.series].mean(skipna=False).map(figure)
        columns.append(theirs.filter(THEIRS).to_dict() | our_cells([results]))
        statuses |= ("not rerun; " + published.entries["status"]).filter(THEIRS).to_dict()
    validation = [board("validation-u"), board("validation-m")]
    headings.append(f"Validation, {sum(len(each.series) for each in validation)} series")
    columns.append(our_cells(validation))
    rows = [
        [f"`{name}`" if name in OURS else name, statuses[name], *(column.get(name, "") for column in columns)]
        for name in (*OURS, *THEIRS)
    ]
    return markdown([headings, *sorted(rows, key=lambda row: row[2], reverse=True)])


def tab() -> str:
    results = board("tab")
    means = dataset_means(results, "VUS-PR")
    counts = results.series.get_level_values("dataset").value_counts()
    sizes = manifest("tab")["dataset"].value_counts()
    return markdown(
        [
            ["On TAB", *(f"{name}, {counts[name]} of {sizes[name]}" for name in DATASETS)],
            *([f"`{name}`", *(figure(means.loc[name, dataset]) for dataset in DATASETS)] for name in ON_TAB),
            ["The paper's best, on all series; not rerun", *(figure(paper()[name].max()) for name in DATASETS)],
        ]
    )


if __name__ == "__main__":
    sys.exit(update("README.md", {"results": f"{tsb_ad()}\n\n{tab()}"}, "--check" in sys.argv))
