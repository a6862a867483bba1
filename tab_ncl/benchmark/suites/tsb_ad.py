"""TSB-AD's four lists. Each series is scored whole, training part included."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.benchmark.suites.base import Entry, Extent, Series, Suite, manifest
from tab_ncl.benchmark.suites.storage import locate
from tab_ncl.errors import TabNclError

_FILE_NAME = re.compile(r"[^_/\\]+_(?P<dataset>[^_/\\]+)_[^/\\]*tr_(?P<train>\d+)_1st_\d+\.csv")


@dataclass
class TsbAd(Suite):
    name: str
    folder: str
    tunes_for: str | None = None

    def entries(self, data: Path | None) -> list[Entry]:
        return self.listed(data, manifest(self.name)["file_name"].tolist())

    def listed(self, data: Path | None, names: Sequence[str]) -> list[Entry]:
        folder = locate(data, "tsb-ad", self.folder, self.name)
        entries = []
        for name in names:
            if not (parts := _FILE_NAME.fullmatch(name)):
                raise TabNclError(f"{name} is not named as TSB-AD's files are: 001_NAB_id_1_Web_tr_1007_1st_2014.csv.")
            entries.append(Entry(name, parts["dataset"], int(parts["train"]), folder / name))
        return entries

    def extent(self, entry: Entry) -> Extent:
        assert entry.path is not None
        content = entry.path.read_bytes()
        return Extent(content.count(b"\n"), max(content[: content.find(b"\n")].count(b","), 1))

    def load(self, entry: Entry) -> Series:
        table = pd.read_csv(entry.path).dropna()
        if table.columns[-1] != "Label" or table.shape[1] < 2:
            raise TabNclError(f"{entry.name} must hold its channels and then a column called Label.")
        values = table.iloc[:, :-1].to_numpy(dtype=np.float64)
        return Series(values, table["Label"].to_numpy(dtype=int) > 0, entry.train_length)
