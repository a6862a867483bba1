"""TAB: the paper's 361 series, scored on their test parts."""

from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocols import TAB_METRICS, Evaluator, TabEvaluator
from tab_ncl.benchmark.suites.base import Entry, Series, Suite, manifest
from tab_ncl.benchmark.suites.storage import locate
from tab_ncl.errors import TabNclError

META = "DETECT_META.csv"
_PAPER_NAMES = {
    "IOPS": "IOPS",
    "KDD21": "UCR",
    "NAB": "NAB",
    "NASA-MSL-new": "MSL",
    "NASA-SMAP-new": "SMAP",
    "PSM": "PSM",
    "M_SMD": "SMD",
    "SWAT": "SWAT",
    "PUMP": "PUMP",
    "NYC": "NYC",
}
_TRAITS = {
    "type_value": "anomaly-type",
    "trend": "trend",
    "seasonal": "season",
    "shifting": "shifting",
    "stationary": "stationary",
}


class Tab(Suite):
    name = "tab"
    metrics = TAB_METRICS
    averages_datasets = True
    has_reference_metrics = False
    trait_names = tuple(_TRAITS.values())

    def traits(self, data: Path | None) -> pd.DataFrame:
        meta = pd.read_csv(locate(data, "tab", META, self.name), dtype=str).drop_duplicates("file_name")
        traits = meta.set_index("file_name").reindex(columns=list(_TRAITS)).rename(columns=_TRAITS)
        return traits.replace({"TRUE": "yes", "FALSE": "no"}).fillna("not given")

    def entries(self, data: Path | None) -> list[Entry]:
        path = locate(data, "tab", META, self.name)
        try:
            meta = pd.read_csv(path, usecols=["file_name", "dataset_name", "train_lens"])
        except ValueError as error:
            raise TabNclError(f"{path} is not TAB's table of series: {error}") from error
        meta = meta.assign(dataset=meta["dataset_name"].map(_PAPER_NAMES), train_length=meta["train_lens"])
        rows = pd.concat([meta.dropna(subset="dataset"), manifest("tab")]).drop_duplicates("file_name")
        return [
            Entry(row.file_name, row.dataset, int(row.train_length), path.parent / "data" / row.file_name)
            for row in rows.itertuples()
        ]

    def load(self, entry: Entry) -> Series:
        assert entry.path is not None
        values, labels = read_long(entry.path)
        return Series(values, labels, entry.train_length, scored_from=entry.train_length)

    @staticmethod
    def evaluator_of(labels: np.ndarray, buffer: int, reference: bool = False) -> Evaluator:
        return TabEvaluator(labels)


def read_long(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A block of rows for each channel, and a last one for the labels.

    As in TAB, the commonest name sets the length of a block, and blocks are cut by position. So the rows of the last
    one may have several names, as SMD's do.
    """
    table = pd.read_csv(path, usecols=["data", "cols"], dtype={"data": np.float64, "cols": "category"})
    length = table["cols"].value_counts().max() if len(table) else 1
    if len(table) < 2 * length or len(table) % length:
        raise TabNclError(f"{path.name} must hold equally long blocks: one for each channel, then the labels.")
    if "label" not in table["cols"].cat.categories:
        raise TabNclError(f"The last block of {path.name} must be called label.")
    blocks = table["data"].to_numpy().reshape(-1, length)
    return blocks[:-1].T, blocks[-1] > 0
