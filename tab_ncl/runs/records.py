"""One detector, series and seed: its record, and the folder that stores records and scores."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from subprocess import run
from typing import Any

import numpy as np

from tab_ncl.errors import TabNclError
from tab_ncl.files import folder_name, replacing, write_text

FORMAT = 1


@dataclass
class Record:
    key: str
    """A digest of everything that the result depends on."""
    suite: str
    dataset: str
    series: str
    detector: str
    seed: int
    settings: dict[str, Any]
    provenance: dict[str, Any]
    status: str = "failed"
    metrics: dict[str, float] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    flag: str = ""
    error: str = ""

    def row(self) -> dict[str, Any]:
        names = ("suite", "dataset", "series", "detector", "seed", "status", "flag", "error")
        return {name: getattr(self, name) for name in names} | self.metrics | self.timings | self.provenance


@dataclass
class Outcome:
    record: Record
    scores: np.ndarray | None = None


@dataclass(frozen=True)
class Store:
    """A record is written last and whole, so one that exists has its scores."""

    folder: Path

    def _path(self, kind: str, record: Record, suffix: str) -> Path:
        name = Path(record.series).stem + suffix
        return self.folder / kind / folder_name(record.detector) / f"seed{record.seed}" / name

    def finished(self, wanted: Record) -> bool:
        stored = _read(self._path("records", wanted, ".json"))
        if stored is None or stored.key != wanted.key or stored.status == "failed":
            return False
        return stored.status != "ok" or self._path("scores", wanted, ".npy").exists()

    def write(self, outcome: Outcome) -> None:
        record_path = self._path("records", outcome.record, ".json")
        scores_path = self._path("scores", outcome.record, ".npy")
        record_path.unlink(missing_ok=True)
        scores_path.unlink(missing_ok=True)
        if outcome.scores is not None:
            with replacing(scores_path) as partial, partial.open("wb") as file:
                np.save(file, outcome.scores)
        write_text(record_path, json.dumps({"format": FORMAT, **asdict(outcome.record)}))

    def records(self) -> list[Record]:
        return [record for path in self.folder.glob("records/*/seed*/*.json") if (record := _read(path))]

    def require_suite(self, suite: str) -> None:
        first = next(filter(None, map(_read, self.folder.glob("records/*/seed*/*.json"))), None)
        if first and first.suite != suite:
            raise TabNclError(
                f"{self.folder} holds results of {first.suite}, and suites never mix; give another --out."
            )


def _read(path: Path) -> Record | None:
    """None for a missing or damaged record, which is then computed again."""
    try:
        content = json.loads(path.read_bytes())
        stored_format = content.pop("format")
        if stored_format <= FORMAT:
            return Record(**content)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None
    raise TabNclError(f"{path} has format {stored_format}; upgrade tab-ncl to use this folder.")


@cache
def software() -> str:
    """The versions that computed a record, with the commit when running from a clone."""
    root, commit = Path(__file__).parents[2], ""
    if (root / ".git").exists():
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
        commit = run(command, capture_output=True, text=True, check=False).stdout.strip()
    return f"tab-ncl {version('tab-ncl')}{'+' * bool(commit)}{commit} torch {version('torch')}"
