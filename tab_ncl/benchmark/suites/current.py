"""Whether a stored result is of a series as it is now."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from tab_ncl.benchmark.suites.base import Entry, Suite

UNREADABLE = "unreadable"


class Digests(NamedTuple):
    """The digests of what a detector sees of a series, and of the series' labels."""

    input: str
    labels: str


class CurrentSeries:
    """A series as it is on disk. It is read only if a result was made from another version of its file."""

    def __init__(self, suite: Suite, entry: Entry) -> None:
        self.suite = suite
        self.entry = entry

    @cached_property
    def data_digest(self) -> str:
        return self.suite.digest(self.entry)

    def is_file_of(self, row: Mapping[str, Any]) -> bool:
        """Whether the result was made from this very file, read in this way."""
        return row["data_digest"] == self.data_digest and row["suite_version"] == self.suite.version

    def digests_for(self, row: Mapping[str, Any]) -> Digests:
        """Return today's digests. If the file is the result's own, they are the result's, and nothing is read."""
        if self.is_file_of(row):
            return Digests(row["input_digest"], row["labels_digest"])
        return self._digests

    def change_since(self, row: Mapping[str, Any]) -> str:
        """Return what has changed since the result was made: `values`, `labels`, `file`, or the empty string."""
        now = self.digests_for(row)
        if now == (row["input_digest"], row["labels_digest"]):
            return ""
        if not row["input_digest"]:
            return "file"  # a result of version 0.1 has only the digest of the whole file
        return "labels" if now.input == row["input_digest"] else "values"

    @cached_property
    def _digests(self) -> Digests:
        try:
            series = self.suite.load(self.entry)
        except (ValueError, OSError):  # its job will say what is wrong with it
            return Digests(UNREADABLE, UNREADABLE)
        return Digests(series.input_digest, series.labels_digest)
