"""Every table of a set of results, and the files that hold them."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tab_ncl.benchmark.metrics.protocols import UNTIED
from tab_ncl.benchmark.results.formats import as_markdown, escape_markdown
from tab_ncl.benchmark.results.gains import OVERALL, gains
from tab_ncl.benchmark.results.provenance import IMPORTED, separate_makes, superseded
from tab_ncl.benchmark.results.published import beside_the_paper, published_table
from tab_ncl.benchmark.results.ranking import HEADLINE, averages_datasets, by_dataset, leaderboard, scored_rows
from tab_ncl.benchmark.results.rows import write_results
from tab_ncl.files import folder_name, write_csv, write_text

_SUITE_NOTES = {
    "demo": "These series are synthetic.",
    "tab": "The headline is the mean of the datasets' means.",
}
_NOTABLE_WARM_UP = 1.0  # seconds
_FILES = ("leaderboard.csv", "datasets.csv", "gains.csv", "published.csv", "tables.md")


def describe_data(suite: str, folders: Sequence[Path]) -> str:
    """What readers must know about the series. A folder's `about.txt` adds to it."""
    abouts = [path.read_text(encoding="utf-8-sig") for folder in folders if (path := folder / "about.txt").is_file()]
    return " ".join(" ".join([_SUITE_NOTES.get(suite, ""), *abouts]).split())


def mixture(results: pd.DataFrame) -> str:
    """What a table's labels do not show: which rows were imported, and which backbones ran in several ways."""
    rows = separate_makes(results).drop_duplicates("detector")
    sentences = [f"The scores of {name} were imported." for name in rows.loc[rows["origin"] == IMPORTED, "detector"]]
    for checkpoint, alike in rows[rows["backbone"] != ""].groupby("checkpoint"):
        for field in ("revision", "precision"):
            usual = alike[field].mode()[0]
            for value, others in alike[alike[field] != usual].groupby(field):
                names = ", ".join(others["detector"])
                sentences.append(
                    f"The {field} of {names} is {value}, and that of the others on {checkpoint} is {usual}."
                )
    return " ".join(sentences + [f"{name} is stale, and has no rank: {x}." for name, x in superseded(results).items()])


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_csv(path, table, float_format="%.6f")


def show_columns(board: pd.DataFrame) -> list[str]:
    """The columns that fit a terminal."""
    counts = [column for column in ("failed", "unscorable", "flagged", "stale") if board[column].any()]
    times = ["median_seconds", *["warm_up_seconds"] * bool((board["warm_up_seconds"] > _NOTABLE_WARM_UP).any())]
    return ["detector", HEADLINE, UNTIED, "seed_std", "coverage", *counts, "VUS-ROC", "AUC-PR", *times]


def all_tables(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    suite, scored = results["suite"].iloc[0], scored_rows(results)
    tables = {"leaderboard": leaderboard(results)}
    if len(scored):
        datasets = by_dataset(results)
        tables["datasets"] = beside_the_paper(datasets) if suite == "tab" else datasets
        tables["gains"] = gains(results)
    if (published := published_table(suite, scored["series"])) is not None:
        tables["published"] = published
    return tables


def write_tables(results: pd.DataFrame, folder: Path, scratch: Path | None = None) -> pd.DataFrame:
    """Write the tables of `folder`, into it or into `scratch`. Returns the leaderboard."""
    tables = all_tables(results)
    for name, table in tables.items():
        write_table((scratch or folder) / f"{name}.csv", table)
    write_text((scratch or folder) / "tables.md", _page(results, tables, folder))
    return tables["leaderboard"]


def differing_tables(results: pd.DataFrame, folder: Path) -> list[str]:
    """The files in `folder` that differ from what the results give."""

    def content(path: Path) -> bytes | None:
        return path.read_bytes() if path.exists() else None

    with TemporaryDirectory() as fresh:
        write_tables(results, folder, Path(fresh))
        return [name for name in _FILES if content(Path(fresh) / name) != content(folder / name)]


def write_evidence(results: pd.DataFrame, folder: Path, by_detector: bool) -> None:
    if by_detector:
        for detector, rows in results.groupby("detector"):
            write_results(folder / "results" / f"{folder_name(detector)}.csv", rows)
    else:
        write_results(folder / "results.csv", results)


def _page(results: pd.DataFrame, tables: dict[str, pd.DataFrame], folder: Path) -> str:
    suite, board = results["suite"].iloc[0], tables["leaderboard"]
    columns = ["detector", HEADLINE, UNTIED, "seed_std", "coverage", "mean_rank", "median_seconds"]
    columns += ["stale"] * bool(board["stale"].any())
    if averages_datasets(results):
        columns += [f"{HEADLINE}_over_series", *sorted(set(scored_rows(results)["dataset"]))]
    parts = [
        f"# {escape_markdown(suite)}",
        f"Written by `tab-ncl leaderboard` from the result rows. Figures are {HEADLINE}.",
        escape_markdown(describe_data(suite, [folder])),
        as_markdown(board[columns]),
        escape_markdown(mixture(results)),
    ]
    if len(tables.get("gains", [])):
        overall = tables["gains"][tables["gains"]["dataset"] == OVERALL]
        parts += ["## What each adapter adds", as_markdown(overall.drop(columns="dataset"))]
    if "published" in tables:
        parts += ["## Published by others, not rerun", as_markdown(tables["published"])]
    return "\n\n".join(filter(None, parts)) + "\n"
