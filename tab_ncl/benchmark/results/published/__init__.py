"""VUS-PR figures that others published. They are only ever shown in columns of their own.

paper.csv: the tables of the NCL paper (arXiv 2610.06453), by dataset.
tsb-ad-u.csv, tsb-ad-m.csv: TSB-AD's results by series (Liu and Paparrizos 2024, commit 8763009), to four decimals,
and then those of the newer entries, some to three. entries.csv has each newer entry's status and source.
"""

from importlib.resources import files

import pandas as pd

from tab_ncl.benchmark.suites.base import manifest


def _read(name: str, index: str) -> pd.DataFrame:
    with files(__name__).joinpath(f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, index_col=index)


def beside_the_paper(by_dataset: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's figure to rows that have a `detector`, a `dataset` and a count of `series`."""
    paper = _read("paper", "detector").stack().rename("published_in_paper")
    rows = by_dataset.join(paper, on=["detector", "dataset"])
    theirs = rows["dataset"].map(manifest("tab")["dataset"].value_counts())
    differs = rows["published_in_paper"].notna() & (theirs != rows["series"])
    return rows.assign(
        published_note=("the paper has " + theirs.astype("Int64").astype(str) + " series").where(differs, "")
    )


def published_by_series(suite: str) -> pd.DataFrame | None:
    """A row per dataset and series, and a column per detector."""
    if suite not in ("tsb-ad-u", "tsb-ad-m"):
        return None
    theirs = _read(suite, "series")
    return theirs.set_index([theirs.index.str.split("_").str[1].rename("dataset"), theirs.index])


def published_entries(suite: str) -> pd.DataFrame:
    """For each of those detectors: its `status`, the `date` of its figures, and their `source`."""
    entries = _read("entries", "detector").reindex(_read(suite, "series").columns.rename("detector"))
    return entries.fillna({"status": "TSB-AD's own baseline", "date": 2024, "source": "TSB-AD, commit 8763009"}).astype(
        {"date": int}
    )


def published_table(suite: str, series: pd.Series) -> pd.DataFrame | None:
    """Others' detectors on this suite. `series` are the ones that we scored."""
    if suite == "tab":
        return _read("paper", "detector").add_prefix("published ").reset_index().assign(source="arXiv 2610.06453")
    if (theirs := published_by_series(suite)) is None:
        return None
    shared = theirs[theirs.index.isin(series, level="series")]
    table = pd.DataFrame(
        {
            f"published, our {len(shared)} series": shared.mean(skipna=False),
            f"published, whole list of {len(theirs)}": theirs.mean(skipna=False),
        }
    )
    table = table.sort_values(table.columns[0], ascending=False, kind="stable").rename_axis("detector")
    return table.join(published_entries(suite)[["source", "status", "date"]]).reset_index()
