"""One result as it is stored: its record, and that record's file."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np

from tab_ncl.benchmark.results.key import KEY_COLUMNS, ResultKey
from tab_ncl.benchmark.results.migrations import ONLY_OLD_COLUMNS, migrated
from tab_ncl.benchmark.results.rows import FIRST_VERSION, versions_cell
from tab_ncl.benchmark.suites.registry import protocol_of
from tab_ncl.errors import TabNclError
from tab_ncl.files import (
    digest,
    write_text,
)

FORMAT = 2
UNSCORABLE = "The scored span needs both normal and anomalous labels."


@dataclass
class Record:
    """One result, as it is stored.

    Attributes:
        key: What its scores depend on.
        suite: The suite's name.
        dataset: The series' dataset.
        series: The series' name.
        detector: The detector's name, with any settings that differ from the defaults.
        settings: All of the detector's settings.
        provenance: The further columns of its row, such as the digest of the series' file and the scored span.
        status: `ok`, `failed` or `unscorable`.
        metrics: Its figures, by the metric's name.
        metric_versions: For each of those, the metric's stamp.
        timings: The seconds that each step took, by the name of its column.
        flag: Why a metric may flatter its scores.
        error: Why it failed, or why a metric did.
        traceback: The whole traceback of a crash.
        scores_digest: A digest of the stored scores. It is empty in the earliest records.
    """

    key: ResultKey
    suite: str
    dataset: str
    series: str
    detector: str
    settings: dict[str, Any]
    provenance: dict[str, Any]
    status: str = "failed"
    metrics: dict[str, float] = field(default_factory=dict)
    metric_versions: dict[str, str] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    flag: str = ""
    error: str = ""
    traceback: str = ""
    scores_digest: str = ""

    @classmethod
    def from_stored(cls, content: dict[str, Any]) -> "Record":
        """Return the record from its JSON, of this format or of format 1."""
        if isinstance(content["key"], dict):
            return replace(cls(**content), key=ResultKey(**content["key"]))
        columns = content["provenance"] | {"seed": content["seed"], "suite_version": 1, "labels_digest": ""}
        columns |= migrated(columns | {"detector": content["detector"]})
        key = ResultKey(**{name: columns[name] for name in KEY_COLUMNS if columns.get(name) is not None})
        dropped = (*KEY_COLUMNS, *ONLY_OLD_COLUMNS, "configuration")
        provenance = {name: value for name, value in columns.items() if name not in dropped}
        kept = {name: value for name, value in content.items() if name != "seed"}
        versions = dict.fromkeys(content["metrics"], FIRST_VERSION)
        return replace(cls(**kept), key=key, provenance=provenance, metric_versions=versions)

    @property
    def place(self) -> tuple[str, int, str]:
        """A folder holds one current record for each value of this."""
        return self.detector, self.key.seed, self.series

    @property
    def work_digest(self) -> str:
        """A digest of the work that it stands for, which is known before the series is read."""
        data = [self.provenance["data_digest"], self.provenance["suite_version"]]
        return digest([self.suite, self.dataset, self.place, self.key.configuration, data])

    def row(self) -> dict[str, Any]:
        """Return the record as a row of `results.csv`."""
        names = ("suite", "dataset", "series", "detector", "status", "flag", "error")
        versions = versions_cell(self.metric_versions, protocol_of(self.suite))
        own = {name: getattr(self, name) for name in names} | {"metric_versions": versions}
        return self.metrics | own | self.timings | self.provenance | vars(self.key)


@dataclass
class Outcome:
    """A record with its scores.

    Attributes:
        record: The record.
        scores: None if the detector failed.
        labels: Only for a part of a series, so that whoever gathers all the parts can evaluate them.
        notes: What the user should know about how the series was read.
        frames: For a crash: where it was in the user's code.
    """

    record: Record
    scores: np.ndarray | None = None
    labels: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    frames: str = ""


def write_record(path: Path, record: Record) -> None:
    content = json.loads(json.dumps(asdict(record)))  # as it will be read back, so that the checksum holds
    write_text(path, json.dumps({"format": FORMAT, **content, "checksum": digest(content)}))


def read_record_file(path: Path) -> Record | None:
    """Return the record in a file, or None if it is missing or damaged. Its result is then computed again."""
    try:
        content = json.loads(path.read_bytes())
        stored_format = content.pop("format")
        checksum = content.pop("checksum", None)
        if stored_format <= FORMAT:
            if checksum not in (None, digest(content)) or "data_digest" not in content["provenance"]:
                raise ValueError
            return Record.from_stored(content)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        warn(f"{path} is damaged, so its result is left out until it is run again.", stacklevel=1)
        return None
    raise TabNclError(f"{path} has format {stored_format}; upgrade tab-ncl to use this folder.")
