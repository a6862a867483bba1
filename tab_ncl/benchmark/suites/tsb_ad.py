"""TSB-AD's four lists. Each series is scored whole, training part included."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocols import TSB_AD
from tab_ncl.benchmark.suites.base import Entry, Extent, Series, Suite, manifest
from tab_ncl.benchmark.suites.published import Published, on_tsb_ad
from tab_ncl.benchmark.suites.storage import locate
from tab_ncl.errors import TabNclError

_FILE_NAME = re.compile(r"[^_/\\]+_(?P<dataset>[^_/\\]+)_[^/\\]*tr_(?P<train>\d+)_1st_\d+\.csv")


@dataclass
class TsbAd(Suite):
    """One of TSB-AD's lists. `folder` names the folder of its files, and `Suite` describes the other fields."""

    name: str
    folder: str
    tunes_for: str | None = None
    track: str | None = None
    protocol = TSB_AD

    def __post_init__(self) -> None:
        self.for_evaluation = self.tunes_for is None

    @cached_property
    def published(self) -> Published | None:  # type: ignore[override]
        return on_tsb_ad(self.name) if self.for_evaluation else None

    def official_names(self) -> set[str]:
        return set(manifest(self.name)["file_name"])

    def entries(self, data: Path | None) -> list[Entry]:
        return self.listed(data, manifest(self.name)["file_name"].tolist())

    def listed(self, data: Path | None, names: Sequence[str]) -> list[Entry]:
        folder = locate(data, "tsb-ad", self.folder, self.name)
        entries = []
        for name in names:
            parts = _FILE_NAME.fullmatch(name)
            if not parts:
                raise TabNclError(f"{name} is not named as TSB-AD's files are: 001_NAB_id_1_Web_tr_1007_1st_2014.csv.")
            entries.append(Entry(name, parts["dataset"], int(parts["train"]), folder / name))
        return entries

    def extent(self, entry: Entry) -> Extent:
        assert entry.path is not None
        content = entry.path.read_bytes()
        header = content[: content.find(b"\n")]
        channels = max(header.count(b","), 1)  # the last column holds the labels
        return Extent(content.count(b"\n"), channels)

    def read(self, entry: Entry) -> Series:
        table = pd.read_csv(entry.path).dropna()
        if table.columns[-1] != "Label" or table.shape[1] < 2:
            raise TabNclError(f"{entry.name} must hold its channels and then a column called Label.")
        values = table.iloc[:, :-1].to_numpy(dtype=np.float64)
        return Series(values, table["Label"].to_numpy(dtype=int) > 0, entry.train_length)


UNIVARIATE = TsbAd("tsb-ad-u", "TSB-AD-U", track="Uni")
UNIVARIATE_TUNING = TsbAd("tsb-ad-u-tuning", "TSB-AD-U", tunes_for=UNIVARIATE.name)
MULTIVARIATE = TsbAd("tsb-ad-m", "TSB-AD-M", track="Multi")
MULTIVARIATE_TUNING = TsbAd("tsb-ad-m-tuning", "TSB-AD-M", tunes_for=MULTIVARIATE.name)
