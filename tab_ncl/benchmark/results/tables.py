"""Every table of a set of results, and the files that hold them."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from tab_ncl.benchmark.results.costs import TIMES, costs_of
from tab_ncl.benchmark.results.entries import credits, entries_table
from tab_ncl.benchmark.results.formats import as_markdown, escape_markdown
from tab_ncl.benchmark.results.gains import OVERALL, gains
from tab_ncl.benchmark.results.key import IMPORTED
from tab_ncl.benchmark.results.ranking import UNRANKED_COLUMNS, Ranking, by_dataset, dataset_means
from tab_ncl.benchmark.results.results import Results
from tab_ncl.benchmark.results.rows import tidied, write_results
from tab_ncl.benchmark.results.statistics import FEWEST_UNITS
from tab_ncl.errors import listing
from tab_ncl.files import folder_name, write_csv, write_text

_NOTABLE_WARM_UP = 1.0  # seconds
_FILES = ("leaderboard.csv", "datasets.csv", "gains.csv", "published.csv", "tables.md")
_COUNTS = ["failed", "unscorable", "flagged"]
_OTHERS_SHOWN = 2  # of the protocol's further metrics, in a terminal
TWO_TESTS = (
    "`p` and its interval are for these series. `p_datasets` flips whole datasets, and so speaks for new ones; "
    f"it needs {FEWEST_UNITS} datasets."
)


def leaderboard(ranking: Ranking) -> pd.DataFrame:
    """Return a row for each detector. Only a ranked one has figures in the columns of the metrics."""
    results = ranking.results
    protocol = ranking.results.protocol
    rows = results.rows
    board = ranking.table()

    def count_series(chosen: pd.Series) -> pd.Series:
        return rows[chosen].groupby("detector")["series"].nunique().reindex(board.index, fill_value=0)

    failed = count_series(rows["status"] == "failed")
    unscorable = count_series(rows["status"] == "unscorable")
    scored = count_series(rows["status"] != "stale") - failed - unscorable
    suite_size = max(rows["suite_size"].fillna(0).max(), rows["series"].nunique())
    board["coverage"] = scored.astype(str) + f" of {suite_size}"
    board["failed"] = failed
    board["unscorable"] = unscorable
    board["flagged"] = count_series((rows["flag"] != "") & (rows["status"] == "ok"))
    board["seeds"] = rows.groupby("detector")["seed"].nunique()
    board["stale"] = board.index.isin(list(results.superseded))
    board["entry"] = credits(results)
    board[TIMES] = costs_of(results, ranking.ranked).seconds
    if protocol.averages_datasets:
        board[f"{protocol.headline}_over_series"] = ranking.figures(protocol.headline)[ranking.ranked].mean()
    others = {name: ranking.means(name) for name in results.metric_names if name not in ranking.main_metrics}
    board = board.join(pd.DataFrame(others, dtype=float), rsuffix=" (metric)")
    return board.join(dataset_means(results, protocol.headline), rsuffix=" (dataset)").reset_index()


def ranked_part(board: pd.DataFrame, ranking: Ranking, with_other_metrics: bool = False) -> pd.DataFrame:
    """Return the ranked rows of a leaderboard, with those of its main columns that say anything."""
    results = ranking.results
    board = board[board["rank"].notna()]
    others = []
    if with_other_metrics:
        own = [name for name in results.protocol.names if name not in ranking.main_metrics]
        added = [name for name in results.metric_names if name not in (*own, *ranking.main_metrics)]
        others = [*own[:_OTHERS_SHOWN], *added]
    columns = ["rank", "detector", *ranking.main_metrics, "seed_std", "coverage"]
    columns += [name for name in _COUNTS if board[name].any()]
    columns += [name for name in (*others, "median_seconds", "entry") if board[name].notna().any()]
    if (board["warm_up_seconds"] > _NOTABLE_WARM_UP).any():
        columns.append("warm_up_seconds")
    return board[columns]


def unranked_part(board: pd.DataFrame) -> pd.DataFrame:
    board = board[board["rank"].isna()]
    columns = ["detector", *UNRANKED_COLUMNS[1:], "unranked"]
    columns += [name for name in _COUNTS if board[name].any()]
    if board["entry"].notna().any():
        columns.append("entry")
    return board[columns].dropna(axis=1, how="all")


def describe_ranking(ranking: Ranking) -> str:
    """Return the sentence that stands under a ranking: its metric, and its number of series."""
    direction = "" if ranking.metric.higher_is_better else ", lowest first,"
    sentence = f"Ranked by {ranking.metric.name}{direction} over the same {len(ranking.series)} series."
    if (ranking.results.rows["status"] == "failed").any():
        sentence += " A failure counts as the worst figure."
    return sentence


def describe_unranked(ranking: Ranking) -> str:
    if not ranking.ranked:
        return "No detector can be ranked. Each figure is over the detector's own series, so they cannot be compared."
    return f"These have no rank. Each stands beside the figure of the leader, {ranking.ranked[0]}, on its own series."


def describe_data(results: Results) -> str:
    """Return what readers must know about the series. A folder's `about.txt` adds to it."""
    abouts = [folder / "about.txt" for folder in results.folders]
    texts = [path.read_text(encoding="utf-8-sig") for path in abouts if path.is_file()]
    return " ".join(" ".join([results.suite.about if results.suite else "", *texts]).split())


def caveats(results: Results, stale: dict[str, str]) -> str:
    """Return what the names in a table do not show: imports, backbones that ran in several ways, and `stale` rows."""
    rows = pd.DataFrame(list(results.detectors.values()))
    sentences = [f"The scores of {name} were imported." for name in rows.loc[rows["origin"] == IMPORTED, "detector"]]
    for checkpoint, alike in rows[rows["backbone"] != ""].groupby("checkpoint"):
        for field, noun in (("weights", "digest of the weights"), ("precision", "precision")):
            usual = alike[field].mode()[0]
            for value, others in alike[alike[field] != usual].groupby(field):
                names = ", ".join(others["detector"])
                sentences.append(
                    f"The {noun} of {names} is {value}, and that of the others on {checkpoint} is {usual}."
                )
    for name, reason in stale.items():
        consequence = ", and has no rank" if name in results.superseded else ""
        sentences.append(f"{name} is stale{consequence}: {reason}.")
    changed = sorted(results.rows.loc[results.rows["status"] == "stale", "series"].unique())
    if changed:
        sentences.append(f"Some rows are stale, because they are of an earlier version of {listing(changed)}.")
    return " ".join(sentences)


def published_table(results: Results) -> pd.DataFrame | None:
    """Return others' figures on this suite: by dataset, or as means over our series and over the whole list."""
    published = results.suite.published if results.suite else None
    if published is None:
        return None
    if published.by_dataset is not None:
        table = published.by_dataset.T.add_prefix("published ").join(published.entries["source"])
        return table.rename_axis(index="detector", columns=None).reset_index()
    assert published.by_series is not None
    whole = published.by_series
    ours = whole[whole.index.isin(results.series.get_level_values("series"), level="series")]
    table = pd.DataFrame(
        {
            f"published, our {len(ours)} series": results.protocol.mean(ours),
            f"published, whole list of {len(whole)}": results.protocol.mean(whole),
        }
    )
    is_lower_better = not results.protocol.metrics[0].higher_is_better
    table = table.sort_values(table.columns[0], ascending=is_lower_better, kind="stable").rename_axis("detector")
    return table.join(published.entries[["source", "status", "date"]]).reset_index()


def _beside_published(datasets: pd.DataFrame, results: Results) -> pd.DataFrame:
    """Add the figures that were published by dataset, in a column of their own."""
    published = results.suite.published if results.suite else None
    if published is None or published.by_dataset is None or published.dataset_sizes is None:
        return datasets
    figures = published.by_dataset.T.stack().rename("published_in_paper")
    table = datasets.join(figures, on=["detector", "dataset"])
    sizes = table["dataset"].map(published.dataset_sizes).astype("Int64")
    differs = table["published_in_paper"].notna() & (sizes != table["series"])
    return table.assign(published_note=("the paper has " + sizes.astype(str) + " series").where(differs, ""))


def all_tables(ranking: Ranking, rank_by: str | None = None) -> dict[str, pd.DataFrame]:
    """Return each table that is written as a CSV, by its file's stem."""
    results = ranking.results
    tables = {"leaderboard": leaderboard(ranking)}
    if len(results.series):
        tables["datasets"] = _beside_published(by_dataset(results, rank_by), results)
        tables["gains"] = gains(results)
    published = published_table(results)
    if published is not None:
        tables["published"] = published
    return tables


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_csv(path, table, float_format="%.6f")


def write_tables(results: Results, folder: Path, rank_by: str | None = None) -> None:
    """Write every table of the results into the folder, as CSV and as one page."""
    ranking = Ranking.of(results, rank_by)
    tables = all_tables(ranking, rank_by)
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table)
    write_text(folder / "tables.md", _page(ranking, tables))


def differing_tables(results: Results, folder: Path, rank_by: str | None = None) -> list[str]:
    """Return the files in `folder` that differ from what the results give."""

    def content(path: Path) -> bytes | None:
        return path.read_bytes() if path.exists() else None

    with TemporaryDirectory() as fresh:
        write_tables(results, Path(fresh), rank_by)
        return [name for name in _FILES if content(Path(fresh) / name) != content(folder / name)]


def write_rows(rows: pd.DataFrame, folder: Path, by_detector: bool) -> None:
    """Write the rows into the folder: as one `results.csv` or, `by_detector`, as a board has them."""
    if not by_detector:
        write_results(folder / "results.csv", rows)
        return
    for detector, own in rows.groupby("detector"):
        # Another detector's extra metric is no column of this one's file, which then stays as it was.
        write_results(folder / "results" / f"{folder_name(detector)}.csv", tidied(own, own["suite"].iloc[0]))


def _page(ranking: Ranking, tables: dict[str, pd.DataFrame]) -> str:
    """Return the text of tables.md, given the tables that are written as CSV files beside it."""
    results = ranking.results
    board = tables["leaderboard"]
    headline = results.protocol.headline
    parts = [
        f"# {escape_markdown(results.suite_name)}",
        "Written by `tab-ncl leaderboard` from the result rows. " + escape_markdown(describe_data(results)),
    ]
    if ranking.ranked:
        parts += [escape_markdown(describe_ranking(ranking)), as_markdown(ranked_part(board, ranking))]
        parts.append(escape_markdown(costs_of(results, ranking.ranked).method))
    if ranking.obstacles:
        parts += ["## Unranked", escape_markdown(describe_unranked(ranking)), as_markdown(unranked_part(board))]
    parts.append(escape_markdown(caveats(results, results.superseded)))
    if results.protocol.averages_datasets:
        means = dataset_means(results, headline).loc[board["detector"]].rename_axis(index="detector", columns=None)
        parts += [f"## {escape_markdown(headline)} on each dataset", as_markdown(means.reset_index())]
    entries = entries_table(results)
    if len(entries):
        parts += ["## Outside entries", as_markdown(entries)]
    if len(tables.get("gains", [])):
        overall = tables["gains"][tables["gains"]["dataset"] == OVERALL]
        parts += ["## What each adapter adds", TWO_TESTS, as_markdown(overall.drop(columns="dataset"))]
    if "published" in tables:
        parts += [f"## {escape_markdown(headline)} as published by others, not rerun", as_markdown(tables["published"])]
    return "\n\n".join(part.strip() for part in parts if part) + "\n"
