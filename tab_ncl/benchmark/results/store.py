"""A run's folder: a record and an array of scores for each detector, series and seed."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tab_ncl.benchmark.results.key import Row
from tab_ncl.benchmark.results.records import Outcome, Record, read_record_file, write_record
from tab_ncl.benchmark.results.rows import read_file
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
)

_RECORDS = "records/*/seed*/**/*.json"
_UNFINISHED = ".unfinished"


@dataclass
class Store:
    """The results in a run's `folder`. A record is written last and whole, so one that exists has its scores."""

    folder: Path

    def paths(self, record: Record) -> tuple[Path, Path]:
        """Return where its record and its scores go."""
        return result_path(self.folder, "records", *record.place), result_path(self.folder, "scores", *record.place)

    def records(self) -> list[Record]:
        """Return every current record that is whole."""
        records = [read_record_file(path) for path in self.folder.glob(_RECORDS)]
        return [record for record in records if record]

    def records_of(self, label: str) -> Iterator[Record]:
        for path in (self.folder / "records" / folder_name(label)).rglob("*.json"):
            record = read_record_file(path)
            if record:
                yield record

    def stored(self, record: Record) -> Record | None:
        """Return whatever stands in that record's place."""
        return self.at(*record.place)

    def at(self, label: str, seed: int, series: str) -> Record | None:
        """Return the current record of that detector, seed and series, if there is a whole one."""
        return read_record_file(result_path(self.folder, "records", label, seed, series))

    def versions_of(self, wanted: Record) -> Iterator[tuple[Record, Path]]:
        """Yield what is or was in that record's place, each with the path of its scores. The current one is first."""
        current = self.stored(wanted)
        if current:
            yield current, self.paths(wanted)[1]
        yield from self._superseded[wanted.place]

    @cached_property
    def _superseded(self) -> dict[tuple[str, int, str], list[tuple[Record, Path]]]:
        by_place = defaultdict(list)
        for path in sorted(self.folder.glob("superseded/*.json")):
            record = read_record_file(path)
            if record:
                by_place[record.place].append((record, path.with_suffix(".npy")))
        return by_place

    def write(self, outcome: Outcome) -> None:
        """Store a result.

        A finished result that it displaces is set aside. A failure never displaces a success of the same work.
        """
        record = outcome.record
        stored = self.stored(record)
        _, scores_path = self.paths(record)
        scores_digest = "" if outcome.scores is None else array_digest(outcome.scores)
        if stored and stored.status == "ok":
            is_same_work = stored.work_digest == record.work_digest
            if is_same_work and record.status == "failed" and whole_scores(stored, scores_path) is not None:
                return
            is_another_import = stored.provenance.get("origin") and stored.scores_digest != scores_digest
            if not is_same_work or is_another_import:
                self._copy_aside(stored)
        if outcome.scores is not None:
            write_array(scores_path, outcome.scores)
            record.scores_digest = scores_digest
        self.rewrite(record)
        if outcome.scores is None:
            scores_path.unlink(missing_ok=True)

    def rewrite(self, record: Record) -> None:
        """Write a record whose scores are stored already."""
        record_path, _ = self.paths(record)
        write_record(record_path, record)

    def retire(self, record: Record) -> None:
        """Take a result out of the tables. If it finished, it is kept among the superseded ones."""
        if record.status == "ok":
            self._copy_aside(record)
        for path in self.paths(record):
            path.unlink(missing_ok=True)

    def _copy_aside(self, record: Record) -> None:
        name = digest([record.work_digest, record.scores_digest])
        for path in self.paths(record):
            if path.exists():
                with replacing(self.folder / "superseded" / f"{name}{path.suffix}") as partial:
                    shutil.copyfile(path, partial)

    @property
    def is_unfinished(self) -> bool:
        return (self.folder / _UNFINISHED).exists()

    def mark_unfinished(self) -> None:
        """Mark the folder while its table is behind its records, so that readers of a killed run take the records."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / _UNFINISHED).touch()

    def mark_finished(self) -> None:
        (self.folder / _UNFINISHED).unlink(missing_ok=True)

    def require_own(self, suite: str) -> None:
        """Refuse a folder that holds anything but a run of this suite.

        The tables are written from the records alone, so rows that have none would be erased.
        """
        first = next(filter(None, map(read_record_file, self.folder.glob(_RECORDS))), None)
        if first and first.suite != suite:
            raise TabNclError(
                f"{self.folder} holds results of {first.suite}, and suites never mix; give another --out."
            )
        advice = "Give another --out, and merge with `tab-ncl leaderboard`"
        if any(self.folder.glob("results/*.csv")):
            raise TabNclError(f"{self.folder} is a leaderboard's folder, and not a run's. {advice}.")
        table = self.folder / "results.csv"
        if table.exists() and not self.is_unfinished and self._holds_foreign_rows(table, has_records=bool(first)):
            raise TabNclError(f"{table} holds rows that were not run into this folder. {advice}; or delete that file.")

    def _holds_foreign_rows(self, table: Path, has_records: bool) -> bool:
        try:
            rows = read_file(table)
        except TabNclError:
            return not has_records  # beside records, it is a damaged copy of them
        places = zip(rows["detector"], rows["seed"].astype(int), rows["series"], strict=True)
        return any(not result_path(self.folder, "records", *place).exists() for place in places)

    def require_origin(self, labels: Collection[str], origin: str) -> None:
        """Refuse names that the folder holds with another `origin`: imported and computed rows never share a name."""
        for label in labels:
            first = next(self.records_of(label), None)
            if first and first.provenance.get("origin", "") != origin:
                held = "computed" if origin else "imported"
                raise TabNclError(f"{self.folder} holds {held} rows called {label}; give another name or --out.")


def whole_scores(record: Record, path: Path) -> np.ndarray | None:
    """Return a finished record's scores, or None if their file is missing or damaged."""
    scores = read_array(path)
    length = record.provenance["span_end"] - record.provenance["span_start"]
    if scores is None or not holds_scores(scores, length, record.scores_digest):
        return None
    return np.array(scores)  # Windows cannot replace a file while it is mapped


class StoredScores(NamedTuple):
    record: Record
    scores: np.ndarray


def stored_scores(row: Row, folders: Sequence[Path]) -> StoredScores | None:
    """Return the record and the whole scores behind a row of `Results`, from the first run that holds them."""
    for folder in folders:
        place = row["label"], int(row["seed"]), row["series"]
        record = Store(folder).at(*place)
        if record is None or record.status != "ok" or record.key.configuration != row["configuration"]:
            continue
        scores = whole_scores(record, result_path(folder, "scores", *place))
        if scores is not None:
            return StoredScores(record, scores)
    return None
