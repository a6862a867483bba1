"""Which series a run covers."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.files import unguard
from tab_ncl.names import normalised_name
from tab_ncl.reading.formats import read_names


@dataclass(frozen=True)
class Selection:
    """The series that a run covers.

    Attributes:
        entries: The chosen series whose files are here, largest first.
        wanted: How many series were chosen, here or not.
        suite_size: How many series the whole suite has.
    """

    entries: list[Entry]
    wanted: int
    suite_size: int


def select(suite: Suite, options: Options) -> Selection:
    """Return the suite's series that pass `--file-list`, `--dataset` and `--series`."""
    entries = suite.entries(options.data)
    everything = {entry.name for entry in entries}
    if len(everything) < len(entries):
        raise TabNclError(f"Two series of {suite.name} have the same name, so their results could not be told apart.")
    if options.file_list:
        entries = suite.listed(options.data, _read_file_list(options.file_list))
        listed = {entry.name for entry in entries}
        if everything & listed:
            everything |= listed
        else:  # a list of wholly other series stands in for the suite's own
            everything = listed
    if options.datasets:
        entries = _in_datasets(entries, options.datasets, suite)
    entries = [entry for entry in entries if _matches(entry, options.series)]
    if not entries:
        raise TabNclError(
            f"No series of {suite.name} matches {' '.join(options.series)!r}; --series takes a glob like '*NAB*'."
        )
    present = sorted((entry for entry in entries if entry.present), key=lambda entry: (-entry.size, entry.name))
    if not present:
        raise TabNclError(f"Found 0 of {len(entries)} series; the first would be {entries[0].path}.")
    return Selection(present, len(entries), len(everything))


def _in_datasets(entries: list[Entry], datasets: tuple[str, ...], suite: Suite) -> list[Entry]:
    """Return the series of these datasets, whose names may be in any case. Refuse a name that no series has."""
    known = {entry.dataset.lower(): entry.dataset for entry in entries}
    for dataset in datasets:
        if dataset.lower() not in known:
            advice = suggest(dataset, known.values())
            if suite.part_of:
                advice += f" The suite {suite.part_of} has further datasets."
            raise TabNclError(f"{suite.name} has no dataset {dataset!r}. {advice}")
    wanted = {dataset.lower() for dataset in datasets}
    return [entry for entry in entries if entry.dataset.lower() in wanted]


def _matches(entry: Entry, globs: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs for name in (entry.name, entry.stem))


def _read_file_list(path: Path) -> list[str]:
    """Return the names in a file's column `file_name`, or in the column `series` of a results file."""
    table = read_names(path)
    found = [name for name in table if normalised_name(name) in ("file_name", "series")]
    if not found:
        raise TabNclError(f"{path} must have a file_name column, but its columns are {', '.join(table)}.")
    return [unguard(name) for name in table[found[0]].str.strip().unique() if name]
