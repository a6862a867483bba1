"""What a suite is, and what a series is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocol import Protocol
from tab_ncl.benchmark.suites.published import Published
from tab_ncl.errors import TabNclError
from tab_ncl.files import array_digest, digest, file_digest

_SMALL_FILE = 4_000_000  # bytes; a smaller file is never split among workers, so it need not be read to plan a run
_BYTES_A_VALUE = 24  # roughly what one number takes in the benchmarks' CSV files, with its row's other cells


class Extent(NamedTuple):
    """The size of what a detector scores in one series."""

    rows: int
    channels: int


@dataclass(frozen=True)
class Entry:
    """A series that has not been read yet.

    Attributes:
        name: Its file name, which no other series of the suite has.
        dataset: The group of series that it belongs to.
        train_length: The rows at its start that a detector is fitted on, if they are known before it is read.
        path: Its file, or None for a generated series.
    """

    name: str
    dataset: str
    train_length: int
    path: Path | None = None

    @property
    def present(self) -> bool:
        return self.path is None or self.path.is_file()

    @property
    def size(self) -> int:
        """The size of the file in bytes, or 0 for a generated series."""
        return self.path.stat().st_size if self.path else 0

    @property
    def stem(self) -> str:
        return Path(self.name).stem


@dataclass(frozen=True)
class Series:
    """A labelled series.

    Attributes:
        values: (T, D) numbers.
        labels: (T,): true or 1 where a row is anomalous.
        train_length: The rows at its start that a detector is fitted on.
        scored_from: The first row that is scored. The suite's protocol sets it.
        notes: What the user should know about how the file was read.
        times: Whether the file has no timestamps, has its rows in their order, or had to be sorted by them.
    """

    values: np.ndarray
    labels: np.ndarray
    train_length: int
    scored_from: int = 0
    notes: tuple[str, ...] = ()
    times: Literal["none", "in order", "sorted"] = "none"

    def __post_init__(self) -> None:
        if not 0 < self.train_length <= len(self.values) or self.scored_from >= len(self.values):
            raise TabNclError(f"A training part of {self.train_length} does not fit {len(self.values)} points.")
        if np.shape(self.labels) != (len(self.values),):
            raise TabNclError(f"{len(self.values):,} rows cannot have labels of shape {np.shape(self.labels)}.")

    @property
    def scored_labels(self) -> np.ndarray:
        return self.labels[self.scored_from :]

    @property
    def span(self) -> dict[str, int]:
        """Which rows are trained on and scored, under the names that results give them."""
        return {"span_start": self.scored_from, "span_end": len(self.values), "train_rows": self.train_length}

    @property
    def scorable(self) -> bool:
        """Whether the scored span has both normal and anomalous rows, which the metrics need."""
        return bool(self.scored_labels.any() and not self.scored_labels.all())

    @property
    def input_digest(self) -> str:
        """A digest of all that a detector sees. It does not depend on the labels, or on how the file is written."""
        return digest([array_digest(self.values), self.values.shape, int(self.train_length), int(self.scored_from)])

    @property
    def labels_digest(self) -> str:
        return array_digest(self.scored_labels)


class Suite(ABC):
    """Series in datasets. An instance is the target of an entry point in the group `tab_ncl.suites`.

    A subclass sets `name` and `protocol`, and writes `entries` and `read`.

    Attributes:
        name: What `--suite` takes.
        protocol: How its series are scored and averaged.
        version: Raise this when `read` gives other values or labels for the same files.
        about: A sentence or two that every table of its results repeats.
        for_evaluation: Whether `tab-ncl tune` must refuse its series.
        tunes_for: For a list that settings may be tuned on: the suite that they are then evaluated on.
        part_of: The suite that has all of these series and more.
        published: Figures that others reported on it.
        trait_names: What its publishers say about each series, which `traits` gives.
        track: For one of the lists of TSB-AD's leaderboard: its name there.
        follows_its_folder: Whether it is whatever its folder now holds, so that rows of other series are out of date.
    """

    name: str
    protocol: Protocol
    version = 1
    about = ""
    for_evaluation = False
    tunes_for: str | None = None
    part_of: str | None = None
    published: Published | None = None
    trait_names: Sequence[str] = ()
    track: str | None = None
    follows_its_folder = False

    @abstractmethod
    def entries(self, data: Path | None) -> list[Entry]:
        """Return every series of the suite, present or not. `data` is what the user gave as `--data`."""

    @abstractmethod
    def read(self, entry: Entry) -> Series:
        """Return the whole series, with its training part."""

    def load(self, entry: Entry) -> Series:
        """Return the series with the span that the protocol scores."""
        series = self.read(entry)
        values = np.asarray(series.values, np.float64).reshape(len(series.values), -1)
        scored_from = 0 if self.protocol.scores_training_part else series.train_length
        return replace(series, values=values, labels=np.asarray(series.labels) > 0, scored_from=scored_from)

    def listed(self, data: Path | None, names: Sequence[str]) -> list[Entry]:
        """Return the series that a file list names."""
        known = {entry.name: entry for entry in self.entries(data)}
        unknown = [name for name in names if name not in known]
        if unknown:
            raise TabNclError(f"The file list names {unknown[0]}, which is not in the suite {self.name}.")
        return [known[name] for name in names]

    def official_names(self) -> set[str]:
        """Return the names of the series that are known without the data."""
        return set()

    def traits(self, data: Path | None) -> pd.DataFrame:
        """Return the traits as text, with a row for each series' name."""
        return pd.DataFrame()

    @property
    def options(self) -> dict[str, Any]:
        """The keys of a run file that decide how its series are read, apart from where they are."""
        return {}

    def digest(self, entry: Entry) -> str:
        """Return a digest that changes whenever the series does. It should be far quicker than `read`."""
        if entry.path is None:
            series = self.load(entry)
            return digest([series.input_digest, series.labels_digest])
        return digest([file_digest(entry.path), entry.train_length])

    def extent(self, entry: Entry) -> Extent:
        """Return about how much there is to score. A small file is not read, and counts as one channel."""
        if entry.size >= _SMALL_FILE:
            with suppress(ValueError, OSError):  # its job will say what is wrong with it
                series = self.load(entry)
                return Extent(len(series.scored_labels), series.values.shape[1])
        return guessed_extent(entry)


def guessed_extent(entry: Entry) -> Extent:
    """Return a rough size of the series from that of its file, which is not read."""
    return Extent(1 + entry.size // _BYTES_A_VALUE, 1)


def manifest(name: str) -> pd.DataFrame:
    """Return the table of a suite's official series that ships with the package."""
    with files("tab_ncl.benchmark.suites.manifests").joinpath(f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, dtype={"digest": str})
