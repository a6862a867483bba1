"""VUS-PR figures that others published. They are only ever shown in columns of their own.

paper.csv: the tables of the NCL paper (arXiv 2610.06453), by dataset.
tsb-ad-u.csv, tsb-ad-m.csv: TSB-AD's results by series (Liu and Paparrizos 2024, commit 8763009), to four decimals.
"""

from importlib.resources import files

import pandas as pd

from tab_ncl.suites.base import manifest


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


def published_table(suite: str, series: pd.Series) -> pd.DataFrame | None:
    """Others' detectors on this suite. `series` are the ones that we scored."""
    if suite == "tab":
        return _read("paper", "detector").add_prefix("published ").reset_index().assign(source="arXiv 2610.06453")
    if suite not in ("tsb-ad-u", "tsb-ad-m"):
        return None
    theirs = _read(suite, "series")
    shared = theirs[theirs.index.isin(series)]
    table = pd.DataFrame(
        {
            f"published, our {len(shared)} series": shared.mean(),
            f"published, whole list of {len(theirs)}": theirs.mean(),
        }
    )
    table = table.sort_values(table.columns[0], ascending=False, kind="stable")
    return table.rename_axis("detector").reset_index().assign(source="TSB-AD, commit 8763009")
