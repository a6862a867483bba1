"""TAB's series, which are scored on their test parts."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics import protocols
from tab_ncl.benchmark.suites.base import Entry, Series, Suite, manifest
from tab_ncl.benchmark.suites.published import Published, in_the_paper
from tab_ncl.benchmark.suites.storage import locate
from tab_ncl.errors import TabNclError

META = "DETECT_META.csv"
_COLUMNS = {"file_name": "file_name", "dataset_name": "dataset", "train_lens": "train_length"}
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


class TabAll(Suite):
    """Every series that TAB's own table lists, in the datasets that it names."""

    name = "tab-all"
    protocol = protocols.TAB
    about = "The headline is the mean of the datasets' means."
    for_evaluation = True
    trait_names = tuple(_TRAITS.values())

    def entries(self, data: Path | None) -> list[Entry]:
        path = locate(data, "tab", META, self.name)
        try:
            meta = pd.read_csv(path, usecols=list(_COLUMNS), dtype={"file_name": str, "dataset_name": str})
        except ValueError as error:
            raise TabNclError(f"{path} is not TAB's table of series: {error}") from error
        table = self._chosen(meta.rename(columns=_COLUMNS)).drop_duplicates("file_name")
        is_incomplete = table[list(_COLUMNS.values())].isna().any(axis=1)
        if is_incomplete.any():
            raise TabNclError(f"Line {is_incomplete.idxmax() + 2} of {path} lacks one of {', '.join(_COLUMNS)}.")
        return [
            Entry(row.file_name, row.dataset, int(row.train_length), path.parent / "data" / row.file_name)
            for row in table.itertuples()
        ]

    def _chosen(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the lines of TAB's table that belong to this suite."""
        return table.dropna(how="all")

    def read(self, entry: Entry) -> Series:
        assert entry.path is not None
        values, labels = read_long(entry.path)
        return Series(values, labels, entry.train_length)

    def traits(self, data: Path | None) -> pd.DataFrame:
        meta = pd.read_csv(locate(data, "tab", META, self.name), dtype=str).drop_duplicates("file_name")
        traits = meta.set_index("file_name").reindex(columns=list(_TRAITS)).rename(columns=_TRAITS)
        return traits.replace({"TRUE": "yes", "FALSE": "no"}).fillna("not given")


class Tab(TabAll):
    """The 361 series of the NCL paper, under the paper's names for their datasets."""

    name = "tab"
    part_of = TabAll.name

    @cached_property
    def published(self) -> Published:  # type: ignore[override]
        return in_the_paper(manifest(self.name)["dataset"].value_counts())

    def official_names(self) -> set[str]:
        return set(manifest(self.name)["file_name"])

    def _chosen(self, table: pd.DataFrame) -> pd.DataFrame:
        ours = table.assign(dataset=table["dataset"].map(_PAPER_NAMES)).dropna(subset="dataset")
        return pd.concat([ours, manifest(self.name)])


def read_long(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the values (T, D) and the labels (T,) in one of TAB's files.

    The file has a block of rows for each channel, and a last block for the labels. As in TAB, the commonest name in the
    column `cols` sets the length of a block, and blocks are cut by position. So the rows of the last block may have
    several names, as SMD's do.
    """
    table = pd.read_csv(path, usecols=["data", "cols"], dtype={"data": np.float64, "cols": "category"})
    length = table["cols"].value_counts().max() if len(table) else 1
    if len(table) < 2 * length or len(table) % length:
        raise TabNclError(f"{path.name} must hold equally long blocks: one for each channel, then the labels.")
    if "label" not in table["cols"].cat.categories:
        raise TabNclError(f"The last block of {path.name} must be called label.")
    blocks = table["data"].to_numpy().reshape(-1, length)
    return blocks[:-1].T, blocks[-1] > 0


TAB = Tab()
TAB_ALL = TabAll()
