"""Which series a run covers."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from tab_ncl.benchmark.runs.options import Options
from tab_ncl.benchmark.suites.base import Entry, Suite
from tab_ncl.errors import TabNclError, suggest
from tab_ncl.files import unguard
from tab_ncl.names import plain
from tab_ncl.reading.formats import read_names


@dataclass(frozen=True)
class Selection:
    entries: list[Entry]
    """Those that are chosen and present, longest first."""
    wanted: int
    suite_size: int


def select(suite: Suite, options: Options) -> Selection:
    entries = suite.entries(options.data)
    everything = {entry.name for entry in entries}
    if options.file_list:
        entries = suite.listed(options.data, _read_file_list(options.file_list))
        listed = {entry.name for entry in entries}
        everything = everything | listed if everything & listed else listed
    if options.datasets:
        known = {entry.dataset.lower(): entry.dataset for entry in entries}
        for dataset in options.datasets:
            if dataset.lower() not in known:
                raise TabNclError(f"{suite.name} has no dataset {dataset!r}. {suggest(dataset, known.values())}")
        entries = [entry for entry in entries if entry.dataset.lower() in map(str.lower, options.datasets)]
    entries = [
        entry for entry in entries if any(fnmatchcase(name, options.series) for name in (entry.name, entry.stem))
    ]
    if not entries:
        raise TabNclError(f"No series of {suite.name} matches {options.series!r}; --series takes a glob like '*NAB*'.")
    present = sorted((entry for entry in entries if entry.present), key=lambda entry: (-entry.size, entry.name))
    if not present:
        raise TabNclError(f"Found 0 of {len(entries)} series; the first would be {entries[0].path}.")
    return Selection(present, len(entries), len(everything))


def _read_file_list(path: Path) -> list[str]:
    """Its column `file_name`, or the `series` of a results file."""
    table = read_names(path)
    if not (found := [name for name in table if plain(name) in ("file_name", "series")]):
        raise TabNclError(f"{path} must have a file_name column, but its columns are {', '.join(table)}.")
    return [unguard(name) for name in table[found[0]].str.strip().unique() if name]
