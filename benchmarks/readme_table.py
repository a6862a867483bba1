"""Write the README's table of results from the committed rows, or with --check fail if it differs from them.

python -m benchmarks.readme_table [--check]
"""

import sys

from benchmarks.pages import ROOT, figure, markdown, update
from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.results.published import published_by_series, published_entries, published_table
from tab_ncl.benchmark.results.ranking import HEADLINE, per_series
from tab_ncl.benchmark.results.rows import read_results
from tab_ncl.benchmark.suites.base import manifest

OURS = {
    "Ensemble": "ours, no model",
    "Memory": "ours, no model",
    "Var-100": "a moving variance",
}
THEIRS = ("SHADE", "DualRefKNN", "ChakraTSAD", "CHARM_kNN", "TimeRCD_MAFT", "StreamVAE")
ON_TAB = ("Ensemble", "Memory", "Var-100", "Chronos+NCL", "Chronos")
DATASETS = ("NAB", "MSL", "SMAP", "UCR", "IOPS")


def tsb_ad() -> str:
    headings, statuses = ["Detector", "Status"], dict(OURS)
    cells: dict[str, list[str]] = {name: [] for name in (*OURS, *THEIRS)}
    for suite in ("tsb-ad-u", "tsb-ad-m"):
        results, published = read_results([ROOT / "leaderboards" / suite]), published_by_series(suite)
        assert published is not None
        tied, untied = (per_series(results, metric)[list(OURS)].dropna() for metric in (HEADLINE, UNTIED))
        headings.append(f"{suite.upper()}, {len(tied)} of {len(published)}")
        for name in OURS:
            official, without_ties = figure(tied[name].mean()), figure(untied[name].mean())
            cells[name].append(official if official == without_ties else f"{official} ({without_ties})")
        for name in THEIRS:
            cells[name].append(figure(published.loc[tied.index, name].mean()) if name in published else "")
        statuses |= ("not rerun; " + published_entries(suite)["status"]).to_dict()
    rows = [[f"`{name}`" if name in OURS else name, statuses[name], *figures] for name, figures in cells.items()]
    return markdown([headings, *sorted(rows, key=lambda row: row[2], reverse=True)])


def tab() -> str:
    by_dataset = per_series(read_results([ROOT / "leaderboards/tab"])).groupby("dataset")
    means, counts, sizes = by_dataset.mean(), by_dataset.size(), manifest("tab")["dataset"].value_counts()
    paper = published_table("tab", counts)
    assert paper is not None
    return markdown(
        [
            ["On TAB", *(f"{name}, {counts[name]} of {sizes[name]}" for name in DATASETS)],
            *([f"`{name}`", *(figure(means.loc[dataset, name]) for dataset in DATASETS)] for name in ON_TAB),
            ["The paper's best, not rerun", *(figure(paper[f"published {name}"].max()) for name in DATASETS)],
        ]
    )


if __name__ == "__main__":
    sys.exit(update("README.md", {"results": f"{tsb_ad()}\n\n{tab()}"}, "--check" in sys.argv))
