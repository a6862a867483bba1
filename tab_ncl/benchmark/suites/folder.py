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
_OUR_OUTPUT = (
    "results.csv",
    "leaderboard.csv",
    "datasets.csv",
    "gains.csv",
    "published.csv",
    "tuning.csv",
    "costs.csv",
)


class Folder(Suite):
    """Each subfolder is a dataset."""

    protocol = TSB_AD
    follows_its_folder = True

    def __init__(
        self, folder: Path, train_size: float | None = None, reading: ReadOptions | None = None, out: Path | None = None
    ) -> None:
        self.folder = folder.resolve()
        self.train_size = DEFAULT_TRAIN_SIZE if train_size is None else train_size
        self.name = PREFIX + self.folder.name
        self.reading = reading or ReadOptions()
        self.out = out and out.resolve()

    def _files(self) -> list[Path]:
        """Return the series' relative paths.

        Hidden files and folders, and what any run has written here, are no series.
        """
        runs = {seed.parents[2] for seed in self.folder.glob("**/records/*/seed0")} | {self.out or self.folder}
        outputs = [run for run in runs if self.folder in run.parents] + [self.folder / "scores"] * (
            (self.folder / "records").is_dir()
        )
        return [
            path.relative_to(self.folder)
            for path in sorted(self.folder.rglob("*"))
            if is_table(path)
            and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(self.folder).parts)
            and not any(folder in path.parents for folder in outputs)
            and not (path.name in _OUR_OUTPUT[:2] or (path.name in _OUR_OUTPUT and path.parent in runs))
        ]

    def entries(self, data: Path | None) -> list[Entry]:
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
            return self._chosen_reading
        return {"train_size": self.train_size} | self._chosen_reading

    @property
    def _chosen_reading(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self.reading).items() if value not in (None, ())}

    def digest(self, entry: Entry) -> str:
        assert entry.path is not None
        parts = [file_digest(entry.path), self.train_size]
        return digest([*parts, self._chosen_reading] if self._chosen_reading else parts)

    def read(self, entry: Entry) -> Series:
        assert entry.path is not None
        with warnings.catch_warnings(record=True, action="always") as caught:
            table = read_table(entry.path, self.reading)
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
