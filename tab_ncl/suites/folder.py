"""A private benchmark: a folder of labelled CSV or Parquet files, under TSB-AD's protocol."""

from pathlib import Path

import numpy as np

from tab_ncl.errors import TabNclError
from tab_ncl.files import digest, file_digest
from tab_ncl.suites.base import Entry, Series, Suite
from tab_ncl.tables.options import DEFAULT_TRAIN_SIZE, training_rows
from tab_ncl.tables.roles import read_table

PREFIX = "private-"
_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq")
_OUR_OUTPUT = ("results.csv", "leaderboard.csv")


class Folder(Suite):
    """Each subfolder is a dataset."""

    def __init__(self, folder: Path, train_size: float | None = None) -> None:
        self.folder, self.train_size = folder.resolve(), DEFAULT_TRAIN_SIZE if train_size is None else train_size
        self.name = PREFIX + self.folder.name

    def entries(self, data: Path | None) -> list[Entry]:
        by_stem: dict[str, Path] = {}
        for path in sorted(self.folder.rglob("*")):
            wanted = path.suffix.lower() in _SUFFIXES and path.name not in _OUR_OUTPUT and not path.name.startswith(".")
            if wanted and by_stem.setdefault(path.stem, path) != path:
                raise TabNclError(f"{by_stem[path.stem]} and {path} would share a name in the results; rename one.")
        if not by_stem:
            raise TabNclError(f"{self.folder} holds no CSV or Parquet file.")
        return [Entry(path.name, path.parent.name, 0, path) for path in by_stem.values()]

    def digest(self, entry: Entry) -> str:
        assert entry.path is not None
        return digest([file_digest(entry.path), self.train_size])

    def load(self, entry: Entry) -> Series:
        assert entry.path is not None
        table = read_table(entry.path)
        if table.labels is None:
            raise TabNclError(f"{entry.name} has no label column; `tab-ncl detect` scores files without one.")
        values = table.channels.to_numpy(dtype=np.float64)
        return Series(values, table.labels, training_rows(self.train_size, len(values)))
