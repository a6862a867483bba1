"""A private benchmark: a folder of labelled files, under TSB-AD's protocol."""

import warnings
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from tab_ncl.benchmark.metrics.protocols import TSB_AD
from tab_ncl.benchmark.suites.base import Entry, Series, Suite
from tab_ncl.errors import TabNclError
from tab_ncl.files import digest, file_digest
from tab_ncl.reading.options import DEFAULT_TRAIN_SIZE, ReadOptions, is_table, training_rows
from tab_ncl.reading.roles import read_table

PREFIX = "private-"
_NEVER_SERIES = ("results.csv", "leaderboard.csv")
# These names are ours only in a run's folder. Elsewhere, they may be a user's series.
_OTHER_TABLES = ("datasets.csv", "gains.csv", "published.csv", "tuning.csv", "costs.csv")
_HIDDEN_PREFIXES = (".", "~$", "__MACOSX")  # hidden files, Excel's lock files, and what macOS adds to a zip file


class Folder(Suite):
    """A folder of labelled files as a suite, in which each subfolder is a dataset. `find_suite` has the parameters."""

    protocol = TSB_AD
    follows_its_folder = True

    def __init__(
        self, folder: Path, train_size: float | None = None, reading: ReadOptions | None = None, out: Path | None = None
    ) -> None:
        self.folder = folder.resolve()
        self.train_size = DEFAULT_TRAIN_SIZE if train_size is None else train_size
        self.name = PREFIX + self.folder.name
        self.read_options = reading or ReadOptions()
        self.out = out and out.resolve()

    def _files(self) -> list[Path]:
        """Return the relative paths of the series. Hidden files, and what any run has written here, are no series."""
        run_folders = {seed.parents[2] for seed in self.folder.glob("**/records/*/seed0")}
        run_folders.add(self.out or self.folder)
        output_folders = [run for run in run_folders if self.folder in run.parents]
        if (self.folder / "records").is_dir():  # a run has written into this very folder
            output_folders.append(self.folder / "scores")

        files = []
        for path in sorted(self.folder.rglob("*")):
            relative = path.relative_to(self.folder)
            if not is_table(path) or any(part.startswith(_HIDDEN_PREFIXES) for part in relative.parts):
                continue
            if any(folder in path.parents for folder in output_folders):
                continue
            if path.name in _NEVER_SERIES or (path.name in _OTHER_TABLES and path.parent in run_folders):
                continue
            files.append(relative)
        return files

    def entries(self, data: Path | None) -> list[Entry]:
        """Return a series for each table. It is called by its file name, or by its path if two files share a name."""
        files = self._files()
        if not files:
            raise TabNclError(f"{self.folder} holds no CSV, Parquet or other table.")
        stems = Counter(file.stem for file in files)
        by_name: dict[Path, Entry] = {}
        for file in files:
            name = file.name if stems[file.stem] == 1 else file.as_posix()
            dataset = file.parent.as_posix() if file.parent.name else self.folder.name
            entry = Entry(name, dataset, 0, self.folder / file)
            other = by_name.setdefault(Path(name).with_suffix(""), entry)
            if other != entry:
                raise TabNclError(f"{other.path} and {entry.path} would share a name in the results; rename one.")
        return list(by_name.values())

    @property
    def options(self) -> dict[str, Any]:
        if self.train_size == DEFAULT_TRAIN_SIZE:
            return self._given_read_options
        return {"train_size": self.train_size} | self._given_read_options

    @property
    def _given_read_options(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self.read_options).items() if value not in (None, ())}

    def digest(self, entry: Entry) -> str:
        assert entry.path is not None
        parts: list[Any] = [file_digest(entry.path), self.train_size]
        if self._given_read_options:
            parts.append(self._given_read_options)
        return digest(parts)

    def read(self, entry: Entry) -> Series:
        assert entry.path is not None
        with warnings.catch_warnings(record=True, action="always") as caught:
            table = read_table(entry.path, self.read_options)
            if table.ids is not None:
                raise TabNclError(f"{entry.name} holds one series for each {', '.join(table.ids)}; give each a file.")
            table = table.in_time_order()
        if table.labels is None:
            raise TabNclError(f"{entry.name} has no label column; `tab-ncl detect` scores files without one.")
        notes = (f"Channels: {', '.join(table.channels)}.", *(str(warning.message) for warning in caught or ()))
        values = table.channels.to_numpy(dtype=np.float64)
        series = Series(values, table.labels, training_rows(self.train_size, len(values)), notes=notes)
        if table.clock is None:
            return series
        return replace(series, times="in order" if table.channels.index.is_monotonic_increasing else "sorted")
