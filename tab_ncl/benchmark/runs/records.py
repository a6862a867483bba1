"""One detector, series and seed: its record, and the folder that stores records and scores."""

import json
import shutil
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from subprocess import run
from time import perf_counter
from typing import Any
from warnings import warn

import numpy as np

from tab_ncl.benchmark.metrics.protocols import Evaluator, all_metrics, suspicion
from tab_ncl.benchmark.results.rows import from_rows, read_results
from tab_ncl.errors import TabNclError
from tab_ncl.files import (
    array_digest,
    digest,
    folder_name,
    holds_scores,
    read_array,
    replacing,
    result_path,
    write_array,
    write_text,
)

FORMAT = 1
UNSCORABLE = "The scored span needs both normal and anomalous labels."
_RECORDS = "records/*/seed*/**/*.json"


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
    traceback: str = ""
    scores_digest: str = ""
    """Empty in a record of an earlier release."""

    def row(self) -> dict[str, Any]:
        names = ("suite", "dataset", "series", "detector", "seed", "status", "flag", "error")
        return {name: getattr(self, name) for name in names} | self.metrics | self.timings | self.provenance


@dataclass
class Outcome:
    record: Record
    scores: np.ndarray | None = None
    labels: np.ndarray | None = None
    """Only for a part of a series, so that whoever gathers all the parts can evaluate them."""
    notes: tuple[str, ...] = ()
    frames: str = ""
    """For a crash: where it was in the user's code."""

    def evaluate(self, evaluator: Evaluator) -> None:
        assert self.scores is not None
        record, started = self.record, perf_counter()
        record.metrics = all_metrics(evaluator, self.scores)
        record.timings["metric_seconds"] = perf_counter() - started
        record.provenance["buffer"] = evaluator.buffer
        record.status, record.flag = "ok", suspicion(self.scores)


@dataclass(frozen=True)
class Store:
    """A record is written last and whole, so one that exists has its scores."""

    folder: Path

    def _paths(self, record: Record, superseded: bool = False) -> list[Path]:
        """Of its record, and of its scores."""
        if superseded:
            return [self.folder / "superseded" / f"{record.key}{suffix}" for suffix in (".json", ".npy")]
        return [
            result_path(self.folder, kind, record.detector, record.seed, record.series)
            for kind in ("records", "scores")
        ]

    def _whole(self, wanted: Record, superseded: bool = False) -> Outcome | None:
        record_path, scores_path = self._paths(wanted, superseded)
        stored = _read(record_path)
        if stored is None or stored.key != wanted.key or stored.status == "failed":
            return None
        scores = read_array(scores_path)
        length = stored.provenance["span_end"] - stored.provenance["span_start"]
        if stored.status == "ok" and not holds_scores(scores, length, stored.scores_digest):
            warn(f"{scores_path} is missing or damaged, so its result is computed again.", stacklevel=1)
            return None
        return Outcome(stored, scores)

    def finished(self, wanted: Record, restore: bool = True) -> bool:
        """Whether the result is stored. If it was set aside for another version of itself, it comes back."""
        if self._whole(wanted):
            return True
        if (earlier := self._whole(wanted, superseded=True)) and restore:
            self.write(earlier)
        return earlier is not None

    def stored(self, record: Record) -> Record | None:
        """Whatever stands in that record's place."""
        return _read(self._paths(record)[0])

    def write(self, outcome: Outcome) -> None:
        """A finished result that it displaces is set aside. A failure never displaces a success of the same work."""
        record, stored = outcome.record, self.stored(outcome.record)
        record_path, scores_path = paths = self._paths(record)
        if stored and stored.status == "ok" and stored.key != record.key:
            for path, aside in zip(paths, self._paths(stored, superseded=True), strict=True):
                if path.exists():
                    with replacing(aside) as partial:
                        shutil.copyfile(path, partial)
        elif record.status == "failed" and self._whole(record):
            return
        if outcome.scores is not None:
            write_array(scores_path, outcome.scores)
            record.scores_digest = array_digest(outcome.scores)
        content = json.loads(json.dumps(asdict(record)))
        write_text(record_path, json.dumps({"format": FORMAT, **content, "checksum": digest(content)}))
        if outcome.scores is None:
            scores_path.unlink(missing_ok=True)

    def records(self) -> list[Record]:
        return [record for path in self.folder.glob(_RECORDS) if (record := _read(path))]

    def require_own(self, suite: str) -> None:
        """The tables are written from the records alone, so rows that have none would be erased."""
        first = next(filter(None, map(_read, self.folder.glob(_RECORDS))), None)
        if first and first.suite != suite:
            raise TabNclError(
                f"{self.folder} holds results of {first.suite}, and suites never mix; give another --out."
            )
        table, advice = self.folder / "results.csv", "Give another --out, and merge with `tab-ncl leaderboard`"
        if any(self.folder.glob("results/*.csv")):
            raise TabNclError(f"{self.folder} is a leaderboard's folder, and not a run's. {advice}.")
        try:
            rows = read_results([table])[["detector", "seed", "series"]].to_numpy() if table.exists() else []
            foreign = any(not result_path(self.folder, "records", *row).exists() for row in rows)
        except TabNclError:  # beside records it is a damaged copy of them; and a run may have left only its header
            foreign = not first and table.read_bytes().strip() != ",".join(from_rows([], suite)).encode()
        if foreign:
            raise TabNclError(f"{table} holds rows that were not run into this folder. {advice}; or delete that file.")

    def require_origin(self, labels: Collection[str], origin: str) -> None:
        """Imported scores and computed ones never share a name."""
        for label in labels:
            paths = (self.folder / "records" / folder_name(label)).rglob("*.json")
            if (first := next(filter(None, map(_read, paths)), None)) and first.provenance.get("origin", "") != origin:
                held = "computed" if origin else "imported"
                raise TabNclError(f"{self.folder} holds {held} rows called {label}; give another name or --out.")


def _read(path: Path) -> Record | None:
    """None for a missing or damaged record, which is then computed again."""
    try:
        content = json.loads(path.read_bytes())
        stored_format, checksum = content.pop("format"), content.pop("checksum", None)
        if stored_format <= FORMAT:
            if checksum not in (None, digest(content)) or "data_digest" not in content["provenance"]:
                raise ValueError
            return Record(**content)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        warn(f"{path} is damaged, so its result is left out until it is run again.", stacklevel=1)
        return None
    raise TabNclError(f"{path} has format {stored_format}; upgrade tab-ncl to use this folder.")


@cache
def software() -> str:
    """The versions that computed a record, with the commit when running from a clone."""
    root, commit = Path(__file__).parents[3], ""
    if (root / ".git").exists():
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--exclude=*"]
        commit = run(command, capture_output=True, text=True, check=False).stdout.strip()
    return f"tab-ncl {version('tab-ncl')}{'+' * bool(commit)}{commit} torch {version('torch')}"
