"""Series and Suite."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tab_ncl.benchmark.metrics.protocols import (
    TSB_AD_METRICS,
    Evaluator,
    ReferenceEvaluator,
    TsbAdEvaluator,
    tsb_ad_buffer,
)
from tab_ncl.errors import TabNclError
from tab_ncl.files import digest, file_digest

_SMALL_FILE, _BYTES_A_VALUE = 4_000_000, 24


class Extent(NamedTuple):
    rows: int
    channels: int


@dataclass(frozen=True)
class Entry:
    """A series that has not been read yet."""

    name: str
    dataset: str
    train_length: int
    path: Path | None = None
    """None for a generated series."""

    @property
    def present(self) -> bool:
        return self.path is None or self.path.is_file()

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path else 0

    @property
    def stem(self) -> str:
        return Path(self.name).stem


@dataclass(frozen=True)
class Series:
    values: np.ndarray
    """(T, D) float64"""
    labels: np.ndarray
    """(T,) bool"""
    train_length: int
    scored_from: int = 0
    notes: tuple[str, ...] = ()
    """What the user should know about how the file was read."""

    def __post_init__(self) -> None:
        if not 0 < self.train_length <= len(self.values) or self.scored_from >= len(self.values):
            raise TabNclError(f"A training part of {self.train_length} does not fit {len(self.values)} points.")

    @property
    def scored_labels(self) -> np.ndarray:
        return self.labels[self.scored_from :]

    @property
    def span(self) -> dict[str, int]:
        """Which rows are trained on and scored, under the names that results give them."""
        return {"span_start": self.scored_from, "span_end": len(self.values), "train_rows": self.train_length}

    @property
    def scorable(self) -> bool:
        return bool(self.scored_labels.any() and not self.scored_labels.all())


class Suite(ABC):
    """The defaults are TSB-AD's protocol."""

    name: str
    metrics: Sequence[str] = TSB_AD_METRICS
    averages_datasets = False
    """Whether the headline is the mean of the datasets' means, and not the mean over series."""
    has_reference_metrics = True
    follows_its_folder = False
    """Whether the suite is whatever its folder now holds, so that a result on any other series is out of date."""
    tunes_for: str | None = None
    """For a list that settings may be tuned on: the list that they are then evaluated on."""
    trait_names: Sequence[str] = ()
    """What its publishers say about each series."""

    def traits(self, data: Path | None) -> pd.DataFrame:
        """Those traits as text, by series."""
        return pd.DataFrame()

    @abstractmethod
    def entries(self, data: Path | None) -> list[Entry]:
        """Every series of the suite, present or not."""

    @abstractmethod
    def load(self, entry: Entry) -> Series: ...

    def listed(self, data: Path | None, names: Sequence[str]) -> list[Entry]:
        """The series that a file list names."""
        known = {entry.name: entry for entry in self.entries(data)}
        if unknown := [name for name in names if name not in known]:
            raise TabNclError(f"The file list names {unknown[0]}, which is not in the suite {self.name}.")
        return [known[name] for name in names]

    def digest(self, entry: Entry) -> str:
        assert entry.path is not None
        return digest([file_digest(entry.path), entry.train_length])

    def extent(self, entry: Entry) -> Extent:
        """About how much there is to score. A small file is not read, and counts as one channel."""
        if entry.size >= _SMALL_FILE:
            with suppress(ValueError, OSError):  # its job will say what is wrong with it
                series = self.load(entry)
                return Extent(len(series.scored_labels), series.values.shape[1])
        return Extent(1 + entry.size // _BYTES_A_VALUE, 1)

    def evaluator(self, series: Series, reference: bool = False) -> Evaluator:
        return self.evaluator_of(series.scored_labels, tsb_ad_buffer(series.values), reference)

    @staticmethod
    def evaluator_of(labels: np.ndarray, buffer: int, reference: bool = False) -> Evaluator:
        return (ReferenceEvaluator if reference else TsbAdEvaluator)(labels, buffer)


def manifest(name: str) -> pd.DataFrame:
    with files("tab_ncl.benchmark.suites.manifests").joinpath(f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, dtype={"digest": str})
