"""Figures of a suite's headline metric that others published. They were not rerun, and every table says so.

paper.csv: the tables of the NCL paper (arXiv 2610.06453), by dataset.
tsb-ad-u.csv, tsb-ad-m.csv: TSB-AD's results by series (Liu and Paparrizos 2024, commit 8763009), to four decimals,
and then those of the newer entries, some to three. entries.csv has each newer entry's status and source.
"""

from dataclasses import dataclass
from importlib.resources import files

import pandas as pd


@dataclass(frozen=True)
class Published:
    """Others' figures, either by series or by dataset.

    Attributes:
        entries: A row for each detector, with its `source`, its `status` and the `date` of its figures.
        by_series: A row for each dataset and series, and a column for each detector.
        by_dataset: A row for each dataset, and a column for each detector.
        dataset_sizes: For figures by dataset: how many series each is a mean over.
    """

    entries: pd.DataFrame
    by_series: pd.DataFrame | None = None
    by_dataset: pd.DataFrame | None = None
    dataset_sizes: pd.Series | None = None


def _read(name: str, index: str) -> pd.DataFrame:
    with files(__name__).joinpath(f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, index_col=index)


def in_the_paper(dataset_sizes: pd.Series) -> Published:
    """Return the NCL paper's figures on TAB. `dataset_sizes` has the number of series in each dataset."""
    table = _read("paper", "detector")
    entries = pd.DataFrame({"source": "arXiv 2610.06453", "status": "the NCL paper", "date": 2026}, table.index)
    return Published(entries, by_dataset=table.T, dataset_sizes=dataset_sizes)


def on_tsb_ad(suite: str) -> Published:
    """Return the figures that TSB-AD publishes for one of its Eva lists."""
    table = _read(suite, "series")
    datasets = table.index.str.split("_").str[1].rename("dataset")
    entries = _read("entries", "detector").reindex(table.columns.rename("detector"))
    entries = entries.fillna({"status": "TSB-AD's own baseline", "date": 2024, "source": "TSB-AD, commit 8763009"})
    return Published(entries.astype({"date": int}), by_series=table.set_index([datasets, table.index]))
